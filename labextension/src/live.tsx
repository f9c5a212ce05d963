/** A replay that has stopped: the choice to pay a live model for the rest, under a cap. */

import * as React from 'react';

export function GoLiveBox({ onChoose }: { onChoose: (model: string, cap: string) => void }): React.JSX.Element {
  const [model, setModel] = React.useState('');
  const [cap, setCap] = React.useState('500000');
  return (
    <section className="arclab-decision" aria-label="Go on live">
      <label>
        Model
        <input
          spellCheck={false}
          placeholder="PROVIDER:MODEL, unless one is set"
          value={model}
          onChange={(event) => setModel(event.target.value)}
        />
      </label>
      <label>
        Token cap
        <input inputMode="numeric" value={cap} onChange={(event) => setCap(event.target.value)} />
      </label>
      <div className="arclab-buttons">
        <button className="arclab-primary" onClick={() => onChoose(model, cap)}>
          Go on live
        </button>
      </div>
    </section>
  );
}
