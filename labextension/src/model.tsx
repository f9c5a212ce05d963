/** Choosing a provider and a model, and entering and testing a key. */

import * as React from 'react';

import { messageOf, type Provider } from './client';
import type { Form } from './form';
import { Choice, Field } from './inputs';

function keyHint({ key_variable, has_saved_key, needs_key }: Provider): string {
  if (key_variable) {
    return `Taken from ${key_variable}`;
  }
  if (has_saved_key) {
    return 'Saved. Type to replace it';
  }
  return needs_key ? 'Paste your key' : 'Only if the server wants one';
}

export function ModelFields({ form }: { form: Form }): React.JSX.Element {
  const [said, setSaid] = React.useState({ text: '', failed: false });
  const { provider } = form;
  const report = (work: Promise<string>): void =>
    void work.then(
      (text) => setSaid({ text, failed: false }),
      (error: unknown) => setSaid({ text: messageOf(error), failed: true }),
    );
  const test = async (): Promise<string> => {
    setSaid({ text: 'Asking the model…', failed: false });
    await form.keepModel();
    return (await form.client.testModel(form.options.executor)).message;
  };

  return (
    <>
      <Choice
        label="Provider"
        options={form.providers.map(({ name }) => name)}
        initial={form.providerName}
        onChange={(name) => form.chooseProvider(name)}
      />
      <Field
        label="Model"
        placeholder="As the provider names it"
        value={form.model}
        onChange={(model) => form.type({ model })}
      />
      {provider && !provider.is_program && (
        <>
          <Field
            label="Key"
            type="password"
            autoComplete="new-password"
            disabled={provider.key_variable !== ''}
            placeholder={keyHint(provider)}
            value={form.key}
            onChange={(key) => form.type({ key })}
          />
          <Field
            label="Address"
            disabled={provider.key_variable !== ''}
            placeholder={provider.default_url}
            value={provider.key_variable ? '' : form.url}
            onChange={(url) => form.type({ url })}
          />
        </>
      )}
      <div className="arclab-wide arclab-buttons">
        <button disabled={!form.options.executor} onClick={() => report(test())}>
          Save and test
        </button>
        {provider?.has_saved_key && (
          <button onClick={() => report(form.forgetKey().then(() => 'The key is forgotten.'))}>Forget the key</button>
        )}
        <span className="arclab-quiet">A key is kept for you alone, outside every study.</span>
      </div>
      {said.text && (
        <p className={`arclab-wide ${said.failed ? 'arclab-problem' : 'arclab-said'}`} role="status">
          {said.text}
        </p>
      )}
    </>
  );
}
