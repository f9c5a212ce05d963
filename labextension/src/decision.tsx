/** A waiting decision: what is being decided, and the buttons that answer it. */

import * as React from 'react';

import type { Decision, Details, Study } from './client';

type Action = 'approve' | 'reject';

interface Props {
  study: Study;
  decision: Decision;
  brief: Details | undefined;
  onRead: () => void;
  onAnswer: (action: Action, text: string) => void;
}

const UNSAVED_EDIT = 'You began an edit in the notebook and have not saved it. This answer goes on without it.';

/** Text that outlives its box: a reload, or a look at another study. */
function useKeptText(key: string): [string, (text: string) => void] {
  const [text, setText] = React.useState(() => localStorage.getItem(key) ?? '');
  const keep = (typed: string): void => {
    setText(typed);
    localStorage.setItem(key, typed);
  };
  return [text, keep];
}

export function DecisionBox({ study, decision, brief, onRead, onAnswer }: Props): React.JSX.Element {
  const [text, setText] = useKeptText(`arc-jupyter:${study.id}:${decision.id}`);
  const [asked, setAsked] = React.useState<Action | null>(null);
  const answer = (action: Action): void => {
    if (study.has_unsaved_edit && asked !== action) {
      setAsked(action);
    } else {
      onAnswer(action, text);
    }
  };
  return (
    <section className="arclab-decision" aria-label="Decision">
      <p className="arclab-question">{brief?.question ?? decision.title}</p>
      <ul className="arclab-essence">
        {brief?.essence.map((line, place) => (
          <li key={place} title={line}>
            {line}
          </li>
        ))}
      </ul>
      {brief?.blockers.map((blocker, place) => (
        <p key={place} className="arclab-problem">
          {blocker}
        </p>
      ))}
      <p className="arclab-quiet">{decision.reason}</p>
      <textarea
        rows={2}
        aria-label="Reason or guidance"
        placeholder={
          study.replayed ? 'A reason to reject, or a note' : 'A reason to reject, or guidance for later stages'
        }
        value={text}
        onChange={(event) => setText(event.target.value)}
      />
      {asked && (
        <p className="arclab-notice" role="alert">
          {UNSAVED_EDIT}
        </p>
      )}
      <div className="arclab-buttons">
        <button className="arclab-primary" onClick={() => answer('approve')}>
          {asked === 'approve' ? 'Approve without it' : 'Approve'}
        </button>
        <button onClick={() => answer('reject')}>{asked === 'reject' ? 'Reject without it' : 'Reject'}</button>
        <button onClick={onRead}>Read it</button>
      </div>
      {brief && (
        <p className="arclab-quiet">{`After your answer the study runs on in the background. ${brief.on_reject} ${brief.warning}`}</p>
      )}
    </section>
  );
}
