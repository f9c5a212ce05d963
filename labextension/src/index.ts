import { ILayoutRestorer, type JupyterFrontEnd, type JupyterFrontEndPlugin } from '@jupyterlab/application';
import { ICommandPalette } from '@jupyterlab/apputils';
import { IDocumentManager } from '@jupyterlab/docmanager';
import { IDefaultFileBrowser } from '@jupyterlab/filebrowser';
import { ILauncher } from '@jupyterlab/launcher';
import { INotebookTracker } from '@jupyterlab/notebook';

import { Actions } from './actions';
import { Client } from './client';
import { addCommands, NEW_STUDY } from './commands';
import { notifyOfDecisions } from './notifications';
import { retireDeadOutputs } from './outputs';
import { Sidebar } from './sidebar';
import { Store } from './store';

function activate(
  app: JupyterFrontEnd,
  documents: IDocumentManager,
  notebooks: INotebookTracker,
  browser: IDefaultFileBrowser | null,
  launcher: ILauncher | null,
  palette: ICommandPalette | null,
  restorer: ILayoutRestorer | null,
): void {
  const client = new Client(app.serviceManager.serverSettings);
  const store = new Store(client);
  const actions = new Actions(client, store, documents, app.shell);
  const sidebar = new Sidebar(store, actions, () => void app.commands.execute(NEW_STUDY));
  const show = (path: string | null): void => {
    store.select(path);
    app.shell.activateById(sidebar.id);
  };

  app.shell.add(sidebar, 'left', { rank: 250 });
  restorer?.add(sidebar, sidebar.id);
  for (const command of addCommands(app, { store, actions, show, currentFolder: () => browser?.model.path ?? '' })) {
    palette?.addItem({ command, category: 'Studies' });
  }
  launcher?.add({ command: NEW_STUDY, category: 'Research', categoryRank: 1 });
  notebooks.widgetAdded.connect((_, panel) => retireDeadOutputs(panel));
  void app.restored.then(() => notifyOfDecisions(store, show));
}

const plugin: JupyterFrontEndPlugin<void> = {
  id: 'arc-jupyter:studies',
  description: 'Starts, lists and steers studies.',
  autoStart: true,
  requires: [IDocumentManager, INotebookTracker],
  optional: [IDefaultFileBrowser, ILauncher, ICommandPalette, ILayoutRestorer],
  activate,
};

export default plugin;
