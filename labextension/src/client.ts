/** The one way to the server extension. The shapes are those of `arc_jupyter/server/messages.py`. */

import { URLExt } from '@jupyterlab/coreutils';
import { ServerConnection } from '@jupyterlab/services';

export type StudyState =
  'ready' | 'starting' | 'running' | 'awaiting_input' | 'failed' | 'aborted' | 'done' | 'damaged';
export type StageState = 'pending' | 'running' | 'done' | 'stale' | 'failed' | 'not_applicable';

export interface Stage {
  number: number;
  name: string;
  title: string;
  state: StageState;
  attempts: number;
}

export interface Loop {
  cause: string;
  origin: number;
  to: number;
}

export interface Decision {
  id: string;
  stage: number;
  stage_name: string;
  title: string;
  reason: string;
}

export interface Study {
  path: string;
  topic: string;
  state: StudyState;
  stage: Stage | null;
  stages_done: number;
  stages_total: number;
  decision: Decision | null;
  steps: string[];
  progress: string;
  problem: string;
  paper: string | null;
  replayed: boolean;
  went_live: boolean;
  needs_live: boolean;
  map: { stages: Stage[]; loops: Loop[] } | null;
}

export interface Listing {
  studies: Study[];
  complete: boolean;
}

export interface Choices {
  modes: string[];
  efforts: string[];
  mode: string;
  effort: string;
  executor: string;
  reviewer: string;
}

/** As typed in the dialog. The server reads the numbers, and names any field that it cannot use. */
export type NewStudy = Partial<
  Record<
    'question' | 'demo' | 'mode' | 'effort' | 'executor' | 'reviewer' | 'max_cost' | 'max_tokens' | 'library',
    string
  >
>;

export interface Opened {
  path: string;
  notebook: string;
}

const NO_SERVER_EXTENSION =
  'The arc-jupyter server extension is not running. Restart JupyterLab if you have just installed arc-jupyter. ' +
  'Otherwise run:\njupyter server extension enable arc_jupyter.server.extension';

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export class Client {
  constructor(private readonly settings: ServerConnection.ISettings) {}

  list(selected: string | null): Promise<Listing> {
    return this.request(selected === null ? 'studies' : `studies${URLExt.objectToQueryString({ selected })}`);
  }

  choices(): Promise<Choices> {
    return this.request('new');
  }

  create(folder: string, study: NewStudy): Promise<Opened> {
    return this.request('new', { folder, ...study });
  }

  notebook(path: string): Promise<Opened> {
    return this.request('notebook', { path });
  }

  async decide(path: string, id: string, action: 'approve' | 'reject', text: string): Promise<void> {
    await this.request('decide', { path, id, action, text });
  }

  async resume(path: string): Promise<void> {
    await this.request('resume', { path });
  }

  async goLive(path: string, executor: string, cap: string): Promise<void> {
    await this.request('live', { path, executor, max_tokens: cap });
  }

  async stop(path: string): Promise<void> {
    await this.request('stop', { path });
  }

  private async request<T>(route: string, body?: object): Promise<T> {
    const init = body ? { method: 'POST', body: JSON.stringify(body) } : {};
    const url = `${URLExt.join(this.settings.baseUrl, 'arc')}/${route}`;
    const response = await ServerConnection.makeRequest(url, init, this.settings);
    if (response.ok) {
      return (await response.json()) as T;
    }
    // Our routes always answer in JSON. A page of HTML is Jupyter's own, for a route that it lacks.
    if (response.status === 404 && !response.headers.get('Content-Type')?.includes('json')) {
      throw new Error(NO_SERVER_EXTENSION);
    }
    throw await ServerConnection.ResponseError.create(response);
  }
}
