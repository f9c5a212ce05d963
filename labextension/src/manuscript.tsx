/** `manuscript.md` in Lab's editor, beside the paper as it would be printed. */

import type { JupyterFrontEnd } from '@jupyterlab/application';
import { ReactWidget } from '@jupyterlab/apputils';
import { PathExt } from '@jupyterlab/coreutils';
import type { IDocumentManager } from '@jupyterlab/docmanager';
import type { DocumentRegistry } from '@jupyterlab/docregistry';
import * as React from 'react';

import { type Built, type Client, messageOf, type Preview } from './client';
import { studyIcon } from './icon';

const previews = new WeakMap<DocumentRegistry.Context, PaperPreview>();
let opened = 0;

const SHEET_STYLE = `<style>
  body { margin: 16px 24px; color: #111; font: 15px/1.55 Charter, Georgia, serif }
  h1 { font-size: 1.45em; line-height: 1.25 }
  h2, h3 { font-size: 1.15em }
  img { max-width: 100% }
  td, th { padding: 2px 8px }
  [data-key] { border-radius: 3px; background: #dbe9fb }
</style>`;

/** A frame in which no script runs. It stays at the place that was being read when the paper changes. */
function Sheet({ html }: { html: string }): React.JSX.Element {
  const place = React.useRef(0);
  const keepPlace = ({ currentTarget: { contentWindow: page } }: React.SyntheticEvent<HTMLIFrameElement>): void => {
    page?.scrollTo(0, place.current);
    page?.addEventListener('scroll', () => (place.current = page.scrollY));
  };
  return <iframe title="The paper" sandbox="allow-same-origin" srcDoc={SHEET_STYLE + html} onLoad={keepPlace} />;
}

function Listed({ title, items }: { title: string; items: string[] }): React.JSX.Element | null {
  return items.length === 0 ? null : (
    <>
      <b>{`${title} (${items.length})`}</b>
      <ul>
        {items.map((item, place) => (
          <li key={place}>{item}</li>
        ))}
      </ul>
    </>
  );
}

/** It stays until the next build, so that the author can work through it. */
function Caveats({ notes, untraced, unread, read_command }: Built): React.JSX.Element | null {
  return notes.length + untraced.length + unread.length === 0 ? null : (
    <section className="arclab-notice" aria-label="To check in the last PDF" tabIndex={0}>
      <Listed title="Numbers that you typed, printed and not traced" items={untraced} />
      <Listed title="Unread sentences, whose claims are unchecked" items={unread} />
      {unread.length > 0 && (
        <p>
          To have a model check them against the results, run this in a terminal: <code>{read_command}</code>
        </p>
      )}
      <Listed title="Notes" items={notes} />
    </section>
  );
}

class PaperPreview extends ReactWidget {
  private shown: Preview = { html: '', problem: '' };
  private status = 'Filling in the references…';
  private built: Built | null = null;
  private requests = 0;

  constructor(
    private readonly client: Client,
    private readonly source: DocumentRegistry.Context,
    private readonly showPdf: (path: string) => Promise<void>,
  ) {
    super();
    this.id = `arc-preview-${++opened}`;
    this.addClass('arclab-preview');
    Object.assign(this.title, { label: 'Paper preview', icon: studyIcon, closable: true });
    source.fileChanged.connect(() => void this.refresh(), this);
    source.disposed.connect(() => this.dispose(), this);
    void this.refresh();
  }

  render(): React.JSX.Element {
    const { html, problem } = this.shown;
    return (
      <>
        <div className="arclab-buttons">
          <button className="arclab-primary" onClick={() => void this.build()}>
            Build the PDF
          </button>
          <span className="arclab-quiet" role="status">
            {this.status}
          </span>
        </div>
        {problem && (
          <p className="arclab-problem" role="alert">
            {problem}
          </p>
        )}
        {this.built && <Caveats {...this.built} />}
        <Sheet html={html} />
      </>
    );
  }

  private get study(): string {
    return PathExt.dirname(this.source.path);
  }

  private report(status: string, change: Partial<Preview>): void {
    [this.status, this.shown] = [status, { ...this.shown, ...change }];
    this.update();
  }

  /** While the file has an error, the last paper that could be made stays on show. */
  private async refresh(): Promise<void> {
    const request = ++this.requests;
    const latest = await this.client.preview(this.study).catch((error: unknown) => ({ problem: messageOf(error) }));
    if (request === this.requests) {
      this.report('Save the file to see your changes.', latest.problem ? { problem: latest.problem } : latest);
    }
  }

  private async build(): Promise<void> {
    this.built = null;
    this.report('Building…', { problem: '' });
    try {
      if (this.source.model.dirty) {
        await this.source.save();
      }
      this.requests++; // a preview that is under way must not hide a refusal
      this.report('Building…', await this.client.preview(this.study));
      this.built = await this.client.export(this.study);
      this.report('The PDF is built.', {});
      await this.showPdf(PathExt.join(this.study, 'paper', 'paper.pdf'));
    } catch (error) {
      this.report('The PDF was not built.', { problem: messageOf(error) });
    }
  }
}

export async function openManuscript(
  client: Client,
  documents: IDocumentManager,
  shell: JupyterFrontEnd.IShell,
  study: string,
): Promise<void> {
  const editor = documents.openOrReveal((await client.manuscript(study)).path, 'Editor');
  if (editor) {
    await editor.context.ready;
    previews.get(editor.context)?.dispose();
    // The PDF opens on the editor's side, since it must not cover what the preview says about it.
    const preview = new PaperPreview(client, editor.context, async (pdf) => {
      await documents.findWidget(pdf)?.context.revert();
      documents.openOrReveal(pdf, undefined, undefined, { ref: editor.id });
      shell.activateById(preview.id);
    });
    previews.set(editor.context, preview);
    shell.add(preview, 'main', { ref: editor.id, mode: 'split-right', activate: false });
  }
}
