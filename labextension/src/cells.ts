/** Finding, showing and running the cells of a study's notebook. */

import { NotebookActions, type NotebookPanel } from '@jupyterlab/notebook';

import type { Decision } from './client';
import { retire, WHEN_ENDED } from './outputs';

const STAGE_CALL = /\.(?:step|show)\(\s*["'](\w+)["']/;
const ONLY_A_STAGE_CALL = /^\w+\.(?:step|show)\(["']\w+["']\)$/;

/** For each cell, the stage that it is marked with or, in a notebook of the user's own, the stage that it calls. */
function stagesOfCells(panel: NotebookPanel): unknown[] {
  return panel.content.widgets.map(
    ({ model }): unknown => model.getMetadata('arc_stage') ?? STAGE_CALL.exec(model.sharedModel.getSource())?.[1],
  );
}

function cellOf(panel: NotebookPanel, stage: string): number {
  const index = stagesOfCells(panel).indexOf(stage);
  if (index < 0) {
    throw new Error(`${panel.context.path} has no cell for this stage. Add one that says: study.step("${stage}")`);
  }
  return index;
}

export async function showStage(panel: NotebookPanel, stage: string): Promise<void> {
  const index = cellOf(panel, stage);
  panel.content.deselectAll();
  panel.content.activeCellIndex = index;
  await panel.content.scrollToItem(index, 'start');
}

/** Run the cells that open the study, then the chosen stages. The user's cells in between are left alone. */
async function runStages(panel: NotebookPanel, chosen: (index: number) => boolean): Promise<void> {
  const stages = stagesOfCells(panel);
  const firstStage = stages.findIndex(Boolean);
  const cells = panel.content.widgets.filter((_, index) => index < firstStage || (stages[index] && chosen(index)));
  await panel.sessionContext.ready;
  await NotebookActions.runCells(panel.content, cells, panel.sessionContext);
}

export async function runFrom(panel: NotebookPanel, stage: string): Promise<void> {
  const from = cellOf(panel, stage);
  await runStages(panel, (index) => index >= from);
}

/**
 * A study that ran elsewhere has left no panel here, and a restart only a copy. Running a finished stage's cell only
 * shows it, so the cells above are run too: each then shows its own stage, and the decision has one panel.
 */
export async function showDecision(
  panel: NotebookPanel,
  { id, stage_name }: Decision,
  finished: string[],
): Promise<void> {
  const at = cellOf(panel, stage_name);
  await panel.sessionContext.ready;
  await retire(panel);
  const shown = JSON.stringify(panel.content.widgets[at]?.model.toJSON());
  if (!(shown.includes(id) && shown.includes(WHEN_ENDED))) {
    const sources = panel.content.widgets.map(({ model }) => model.sharedModel.getSource().trim());
    const onlyShows = (index: number): boolean =>
      finished.includes(stagesOfCells(panel)[index] as string) && ONLY_A_STAGE_CALL.test(sources[index] ?? '');
    await runStages(panel, (index) => index === at || (index < at && onlyShows(index)));
  }
  await showStage(panel, stage_name);
}
