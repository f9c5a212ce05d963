/** Choosing files inside a dialog. Lab's own picker is a dialog too, and would wait until this one has closed. */

import { PathExt } from '@jupyterlab/coreutils';
import type { Contents } from '@jupyterlab/services';
import * as React from 'react';

import { type Input, messageOf } from './client';
import type { Form } from './form';

const MOST_SHOWN = 500;

interface BrowserProps {
  contents: Contents.IManager;
  start: string;
  onPick: (path: string) => void;
}

function FolderBrowser({ contents, start, onPick }: BrowserProps): React.JSX.Element {
  const [folder, setFolder] = React.useState(start);
  const [filter, setFilter] = React.useState('');
  const [entries, setEntries] = React.useState<Contents.IModel[]>([]);
  const [problem, setProblem] = React.useState('');
  React.useEffect(() => {
    let wanted = true;
    contents.get(folder, { content: true }).then(
      (listing) => wanted && setEntries(listing.content as Contents.IModel[]),
      (error: unknown) => wanted && setProblem(messageOf(error)),
    );
    return () => void (wanted = false);
  }, [folder]);
  const enter = (path: string): void => {
    setEntries([]);
    setFilter('');
    setProblem('');
    setFolder(path);
  };

  const matching = entries.filter(({ name }) => name.toLowerCase().includes(filter.toLowerCase()));
  matching.sort((a, b) => a.name.localeCompare(b.name));
  return (
    <div className="arclab-picker">
      <div className="arclab-buttons">
        <button disabled={!folder} onClick={() => enter(PathExt.dirname(folder))}>
          Up
        </button>
        <button disabled={!folder} onClick={() => onPick(folder)}>
          Take this folder
        </button>
        <span className="arclab-quiet">{problem || `/${folder}`}</span>
      </div>
      <input
        aria-label="Filter"
        placeholder="Filter by name"
        value={filter}
        onChange={(event) => setFilter(event.target.value)}
      />
      <div className="arclab-entries">
        {matching.slice(0, MOST_SHOWN).map(({ path, name, type }) => (
          <button key={path} onClick={() => (type === 'directory' ? enter(path) : onPick(path))}>
            {type === 'directory' ? `${name}/` : name}
          </button>
        ))}
        {matching.length > MOST_SHOWN && <span className="arclab-quiet">Filter to see the rest.</span>}
      </div>
    </div>
  );
}

interface Props {
  form: Form;
  name: Input;
  label: string;
  hint: string;
}

export function FilesField({ form, name, label, hint }: Props): React.JSX.Element {
  const [browsing, setBrowsing] = React.useState(false);
  const paths = form.options[name];
  const pick = (path: string): void => {
    form.set({ [name]: name === 'code' ? [path] : [...new Set([...paths, path])] });
    setBrowsing(false);
  };
  return (
    <div className="arclab-wide arclab-files" role="group" aria-label={label}>
      <span>{label}</span>
      <div className="arclab-buttons">
        <button aria-expanded={browsing} onClick={() => setBrowsing(!browsing)}>
          Choose…
        </button>
        {paths.map((path) => (
          <button
            key={path}
            className="arclab-chosen"
            aria-label={`Remove ${path}`}
            onClick={() => form.set({ [name]: paths.filter((other) => other !== path) })}
          >
            {path} ×
          </button>
        ))}
        {paths.length === 0 && <span className="arclab-quiet">{hint}</span>}
      </div>
      {browsing && <FolderBrowser contents={form.contents} start={form.folder} onPick={pick} />}
    </div>
  );
}
