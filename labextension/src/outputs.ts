/** Controls and live progress end with their kernel. What they leave in a notebook is replaced by a plain sentence. */

import { CodeCell } from '@jupyterlab/cells';
import type { NotebookPanel } from '@jupyterlab/notebook';
import type { IOutputModel } from '@jupyterlab/rendermime';

const WIDGET_VIEW = 'application/vnd.jupyter.widget-view+json';
/** `arc_jupyter/notebook/controls.py` puts the sentence under this key of an output's metadata. */
export const WHEN_ENDED = 'arc_when_ended';

interface LiveOutput {
  cell: CodeCell;
  output: IOutputModel;
  sentence: string;
}

function liveOutputs(panel: NotebookPanel): LiveOutput[] {
  const cells = panel.content.widgets.filter((cell) => cell instanceof CodeCell);
  return cells.flatMap((cell) => {
    const outputs = Array.from({ length: cell.model.outputs.length }, (_, index) => cell.model.outputs.get(index));
    return outputs.flatMap((output) => {
      const sentence = output.metadata[WHEN_ENDED];
      return typeof sentence === 'string' ? [{ cell, output, sentence }] : [];
    });
  });
}

/** A kernel answers only between cells, so progress that was there before the question has ended too. */
export async function retire(panel: NotebookPanel): Promise<void> {
  const candidates = liveOutputs(panel);
  if (candidates.length === 0) {
    return;
  }
  const reply = await panel.sessionContext.session?.kernel?.requestCommInfo({ target_name: 'jupyter.widget' });
  const living = reply?.content.status === 'ok' ? reply.content.comms : {};
  for (const { cell, output, sentence } of panel.isDisposed ? [] : liveOutputs(panel)) {
    const widget = (output.data[WIDGET_VIEW] as { model_id: string } | undefined)?.model_id ?? '';
    if (!(widget in living) && candidates.some((candidate) => candidate.output === output)) {
      const { outputs } = cell.model;
      const index = Array.from({ length: outputs.length }, (_, at) => outputs.get(at)).indexOf(output);
      outputs.set(index, { output_type: 'display_data', data: { 'text/plain': sentence }, metadata: {} });
    }
  }
}

export function retireDeadOutputs(panel: NotebookPanel): void {
  const { sessionContext } = panel;
  // A kernel that ends before it answers is asked again when it is back.
  const check = (): void => void retire(panel).catch(() => undefined);
  void Promise.all([panel.context.ready, sessionContext.ready]).then(() => {
    let restarted = false;
    sessionContext.kernelChanged.connect(check, panel);
    sessionContext.statusChanged.connect((_, status) => {
      if (status === 'restarting' || status === 'autorestarting') {
        restarted = true;
      } else if (restarted && status === 'idle') {
        restarted = false;
        check();
      }
    }, panel);
    check();
  });
}
