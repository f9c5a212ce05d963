/** All that is shown of the selected study below its heading. */

import * as React from 'react';

import { type Actions, canContinue, canStop } from './actions';
import { messageOf, type Study } from './client';
import { DecisionBox } from './decision';
import { GoLiveBox } from './live';
import { StageMap } from './map';

export function Details({ study, actions }: { study: Study; actions: Actions }): React.JSX.Element {
  const [busy, setBusy] = React.useState(false);
  const [refusal, setRefusal] = React.useState('');
  const buttons = React.useRef<HTMLDivElement>(null);
  const pressed = React.useRef<Element | null>(null);
  const { decision, map, state } = study;

  const attempt = (work: () => Promise<unknown>): void => {
    if (!busy) {
      pressed.current = document.activeElement;
      setBusy(true);
      setRefusal('');
      work()
        .catch((error: unknown) => setRefusal(messageOf(error)))
        .finally(() => setBusy(false));
    }
  };
  // A pressed button is replaced by the next one, which must inherit the keyboard's focus.
  React.useEffect(() => {
    if (pressed.current?.isConnected === false) {
      pressed.current = null;
      if (document.activeElement === document.body) {
        buttons.current?.querySelector('button')?.focus({ preventScroll: true });
      }
    }
  }, [state]);

  const problem = refusal || study.problem;
  return (
    <div className="arclab-details" aria-busy={busy}>
      {decision && (
        <DecisionBox
          key={decision.id}
          decision={decision}
          onRead={() => attempt(() => actions.read(study))}
          onAnswer={(action, text) => attempt(() => actions.answer(study, action, text))}
        />
      )}
      {problem && (
        <p className="arclab-problem" role="alert">
          {problem}
        </p>
      )}
      {study.needs_live && <GoLiveBox onChoose={(model, cap) => attempt(() => actions.goLive(study, model, cap))} />}
      <div className="arclab-buttons" ref={buttons}>
        {canContinue(study) && (
          <>
            <button className="arclab-primary" onClick={() => attempt(() => actions.continueInNotebook(study))}>
              Run in notebook
            </button>
            <button onClick={() => attempt(() => actions.resume(study))}>Run in background</button>
          </>
        )}
        {canStop(study) && <button onClick={() => attempt(() => actions.stop(study))}>Stop</button>}
        {study.paper && (
          <button className={state === 'done' ? 'arclab-primary' : ''} onClick={() => actions.openPaper(study)}>
            Open paper
          </button>
        )}
      </div>
      {study.steps.length > 0 && <p className="arclab-quiet arclab-line">Now: {study.steps.join(', ')}</p>}
      {map && (
        <StageMap
          {...map}
          current={study.stage?.number ?? map.stages.length}
          waiting={decision !== null}
          onPick={(stage) => attempt(() => actions.showStage(study, stage.name))}
        />
      )}
    </div>
  );
}
