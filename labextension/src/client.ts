/** The one way to the server extension. The shapes are those of `arc_jupyter/server/messages.py`. */

import { URLExt } from '@jupyterlab/coreutils';
import { ServerConnection } from '@jupyterlab/services';

export type StudyState =
  | 'ready'
  | 'starting'
  | 'running'
  | 'awaiting_input'
  | 'stopped'
  | 'crashed'
  | 'failed'
  | 'aborted'
  | 'done'
  | 'damaged';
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
  waiting: string;
  problem: string;
  paper: string | null;
  replayed: boolean;
  went_live: boolean;
  needs_live: boolean;
  map: { stages: Stage[]; loops: Loop[] } | null;
  id: string;
  has_manuscript: boolean;
  has_unsaved_edit: boolean;
}

export interface Listing {
  studies: Study[];
  complete: boolean;
}

export interface Details {
  question: string;
  essence: string[];
  blockers: string[];
  on_reject: string;
  warning: string;
  notice: string;
  left_recording: boolean;
}

export type Input = 'data' | 'code' | 'results' | 'library';

/** Budgets go as they were typed. The server reads the numbers, and names any field that it cannot use. */
export interface Options extends Record<Input, string[]> {
  mode: string;
  effort: string;
  executor: string;
  reviewer: string;
  max_cost: string | number | null;
  max_tokens: string | number | null;
  share_data: boolean;
}

export type NewStudy = Partial<Options> & { question?: string; demo?: boolean };

export interface Provider {
  name: string;
  is_program: boolean;
  needs_key: boolean;
  key_variable: string;
  has_saved_key: boolean;
  url: string;
  default_url: string;
}

export interface Choices {
  modes: string[];
  efforts: string[];
  providers: Provider[];
  options: Options;
}

export interface Readiness {
  estimate: string;
  missing: string[];
}

export interface Preview {
  html: string;
  problem: string;
}

export interface Built {
  notes: string[];
  untraced: string[];
  unread: string[];
  read_command: string;
}

export interface Branch {
  after: string;
  name: string;
  guidance: string;
}

export interface Comparison {
  rows: [what: string, first: string, second: string][];
}

export interface Opened {
  path: string;
  notebook: string;
}

const NO_SERVER_EXTENSION =
  'The arc-jupyter server extension is not running. Restart JupyterLab if you have just installed arc-jupyter. ' +
  'Otherwise run:\njupyter server extension enable arc_jupyter.server.extension';

const about = (route: string, path: string): string => `${route}${URLExt.objectToQueryString({ path })}`;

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

  settingsOf(path: string): Promise<Choices> {
    return this.request(about('settings', path));
  }

  async changeSettings(path: string, options: Options): Promise<void> {
    await this.request('settings', { path, ...options });
  }

  readiness(options: Options, path?: string): Promise<Readiness> {
    return this.request('readiness', { path, ...options });
  }

  keepModel(executor: string, key: string, url: string): Promise<{ providers: Provider[] }> {
    return this.request('model', { executor, key, url });
  }

  testModel(name: string): Promise<{ message: string }> {
    return this.request('test-model', { name });
  }

  forgetKey(name: string): Promise<{ providers: Provider[] }> {
    return this.request('forget-key', { name });
  }

  details(path: string): Promise<Details> {
    return this.request(about('details', path));
  }

  async returnToRecording(path: string): Promise<void> {
    await this.request('recording', { path });
  }

  manuscript(path: string): Promise<{ path: string }> {
    return this.request('manuscript', { path });
  }

  preview(path: string): Promise<Preview> {
    return this.request(about('manuscript', path));
  }

  export(path: string): Promise<Built> {
    return this.request('export', { path });
  }

  create(folder: string, study: NewStudy): Promise<Opened> {
    return this.request('new', { folder, ...study });
  }

  branch(path: string, branch: Branch): Promise<{ path: string }> {
    return this.request('branch', { path, ...branch });
  }

  compare(path: string, other: string): Promise<Comparison> {
    return this.request(`comparison${URLExt.objectToQueryString({ path, other })}`);
  }

  notebook(path: string): Promise<Opened> {
    return this.request('notebook', { path });
  }

  async decide(path: string, id: string, action: 'approve' | 'reject', text: string): Promise<void> {
    await this.request('decide', { path, id, action, text, then_run: true });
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
