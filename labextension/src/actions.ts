/** What the sidebar, the palette and the notifications can do to a study. A refusal is thrown with its reason. */

import type { JupyterFrontEnd } from '@jupyterlab/application';
import { Notification } from '@jupyterlab/apputils';
import type { IDocumentManager } from '@jupyterlab/docmanager';
import { NotebookPanel } from '@jupyterlab/notebook';

import { askForBranch, comparisonOf, finishedStages } from './branches';
import { runFrom, showDecision, showStage } from './cells';
import { type Client, type Details, messageOf, type Study } from './client';
import { askForModel, askForSettings, askForStudy, type Services } from './dialogs';
import { openManuscript } from './manuscript';
import type { Store } from './store';

export const canContinue = (study: Study): boolean => ['ready', 'stopped', 'crashed', 'failed'].includes(study.state);
export const canStop = (study: Study): boolean => study.state === 'running' || study.state === 'starting';
export const canBranch = (study: Study): boolean => !canStop(study) && finishedStages(study).length > 0;

/** For work that has no place of its own to show a failure. */
export async function notifyFailure(work: Promise<unknown>): Promise<void> {
  await work.catch((error: unknown) => Notification.error(messageOf(error), { autoClose: false }));
}

export class Actions {
  constructor(
    private readonly client: Client,
    private readonly store: Store,
    private readonly documents: IDocumentManager,
    private readonly shell: JupyterFrontEnd.IShell,
  ) {}

  /** False if the dialog was cancelled. */
  async create(folder: string): Promise<boolean> {
    const opened = await askForStudy(this.services, folder);
    if (opened) {
      this.store.select(opened.path);
      await this.open(opened.notebook);
    }
    return opened !== null;
  }

  chooseModel(): Promise<void> {
    return askForModel(this.services);
  }

  changeSettings({ path }: Study): Promise<void> {
    return this.change(askForSettings(this.services, path));
  }

  async branch(study: Study): Promise<void> {
    const branch = await askForBranch(this.client, study);
    if (branch) {
      this.store.select(branch.path);
    }
  }

  get canCompare(): boolean {
    return this.store.studies.filter(({ state }) => state !== 'damaged').length > 1;
  }

  compare(study: Study): void {
    this.shell.add(comparisonOf(this.client, this.store, study), 'main');
  }

  details({ path }: Study): Promise<Details> {
    return this.client.details(path);
  }

  returnToRecording({ path }: Study): Promise<void> {
    return this.change(this.client.returnToRecording(path));
  }

  editPaper({ path }: Study): Promise<void> {
    return openManuscript(this.client, this.documents, this.shell, path);
  }

  async answer({ path, decision }: Study, action: 'approve' | 'reject', text = ''): Promise<void> {
    if (decision) {
      await this.change(this.client.decide(path, decision.id, action, text));
    }
  }

  resume({ path }: Study): Promise<void> {
    return this.change(this.client.resume(path));
  }

  goLive({ path }: Study, executor: string, cap: string): Promise<void> {
    return this.change(this.client.goLive(path, executor, cap));
  }

  stop({ path }: Study): Promise<void> {
    return this.change(this.client.stop(path));
  }

  async continueInNotebook({ path, stage }: Study): Promise<void> {
    const panel = await this.openNotebook(path);
    if (stage) {
      void notifyFailure(this.runToNextStop(panel, path, stage.name));
    }
  }

  async showStage({ path }: Study, stage: string): Promise<void> {
    await showStage(await this.openNotebook(path), stage);
  }

  async read({ path, decision, map }: Study): Promise<void> {
    if (decision) {
      const finished = map?.stages.slice(0, decision.stage - 1).map(({ name }) => name) ?? [];
      await showDecision(await this.openNotebook(path), decision, finished);
    }
  }

  openPaper({ paper }: Study): void {
    if (paper) {
      this.documents.openOrReveal(paper);
    }
  }

  private get services(): Services {
    return { client: this.client, contents: this.documents.services.contents };
  }

  private async openNotebook(path: string): Promise<NotebookPanel> {
    return this.open((await this.client.notebook(path)).notebook);
  }

  private async runToNextStop(panel: NotebookPanel, path: string, from: string): Promise<void> {
    await showStage(panel, from);
    await runFrom(panel, from);
    await this.store.refresh();
    const decision = this.store.studies.find((study) => study.path === path)?.decision;
    if (decision && !panel.isDisposed) {
      await showStage(panel, decision.stage_name);
    }
  }

  private async open(notebook: string): Promise<NotebookPanel> {
    const panel = this.documents.openOrReveal(notebook, 'Notebook');
    if (!(panel instanceof NotebookPanel)) {
      throw new Error(`${notebook} could not be opened as a notebook.`);
    }
    await Promise.all([panel.context.ready, panel.revealed]);
    return panel;
  }

  private change(request: Promise<void>): Promise<void> {
    return request.finally(() => this.store.refresh());
  }
}
