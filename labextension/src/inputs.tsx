/** Labelled inputs. A dialog is drawn a frame after each change, so text inputs keep their own value meanwhile. */

import * as React from 'react';

interface FieldProps extends Omit<React.ComponentProps<'input'>, 'value' | 'onChange'> {
  label: string;
  value: string;
  onChange: (value: string) => void;
}

export function Field({ label, value, onChange, ...input }: FieldProps): React.JSX.Element {
  const [shown, setShown] = React.useState(value);
  const node = React.useRef<HTMLInputElement>(null);
  React.useEffect(() => {
    if (document.activeElement !== node.current) {
      setShown(value);
    }
  }, [value]);
  const change = (typed: string): void => {
    setShown(typed);
    onChange(typed);
  };
  return (
    <label>
      {label}
      <input ref={node} spellCheck={false} {...input} value={shown} onChange={(event) => change(event.target.value)} />
    </label>
  );
}

interface ChoiceProps {
  label: string;
  options: string[];
  notes?: Record<string, string>;
  initial: string;
  onChange: (value: string) => void;
}

export function Choice({ label, options, notes, initial, onChange }: ChoiceProps): React.JSX.Element {
  return (
    <label>
      {label}
      <select aria-label={label} defaultValue={initial} onChange={(event) => onChange(event.target.value)}>
        {options.map((option) => (
          <option key={option} value={option}>
            {notes?.[option] ? `${option} (${notes[option]})` : option}
          </option>
        ))}
      </select>
    </label>
  );
}

export function Tick(props: { label: string; initial: boolean; onChange: (on: boolean) => void }): React.JSX.Element {
  return (
    <label className="arclab-wide arclab-check">
      <input
        type="checkbox"
        defaultChecked={props.initial}
        onChange={(event) => props.onChange(event.target.checked)}
      />
      {props.label}
    </label>
  );
}
