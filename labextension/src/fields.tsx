/** The fields of the New study and Settings dialogs. */

import * as React from 'react';

import { messageOf, type Readiness } from './client';
import type { Form } from './form';
import { Choice, Field, Tick } from './inputs';
import { ModelFields } from './model';
import { FilesField } from './picker';

const TYPING_PAUSE_MS = 500;
const PAUSES: Record<string, string> = {
  'full-auto': 'never pauses',
  'gate-only': '3 decisions',
  copilot: '6 decisions',
  thorough: '8 decisions',
  'step-by-step': 'pauses at every stage',
  'pre-experiment': '3 decisions, before',
  'post-experiment': '3 decisions, after',
};

function ModeChoice({ form }: { form: Form }): React.JSX.Element {
  const { choices, options } = form;
  return (
    <Choice
      label="Mode"
      options={choices.modes}
      notes={PAUSES}
      initial={options.mode}
      onChange={(mode) => form.set({ mode })}
    />
  );
}

/** The estimate, and what the study would lack. */
function Outlook({ form }: { form: Form }): React.JSX.Element {
  const [outlook, setOutlook] = React.useState<Readiness>({ estimate: 'Checking…', missing: [] });
  React.useEffect(() => {
    let wanted = true;
    const check = (): void =>
      void form.client
        .readiness(form.options, form.study)
        .catch((error: unknown) => ({ estimate: '', missing: [messageOf(error)] }))
        .then((latest) => wanted && setOutlook(latest));
    const timer = setTimeout(check, TYPING_PAUSE_MS);
    return () => {
      wanted = false;
      clearTimeout(timer);
    };
  }, [JSON.stringify(form.options), form.providers]);
  return (
    <section className="arclab-wide arclab-outlook" aria-label="Before you start" aria-live="polite">
      {outlook.missing.map((lack) => (
        <p key={lack} className="arclab-notice">
          {lack}
        </p>
      ))}
      <p>{outlook.estimate}</p>
    </section>
  );
}

function StudyFields({ form }: { form: Form }): React.JSX.Element {
  const { choices, options } = form;
  return (
    <>
      <FilesField form={form} name="data" label="Data" hint="Tables to study: CSV, Excel, Parquet…" />
      {options.data.length > 0 && (
        <Tick
          label="Let the model see rows of my data. Otherwise it gets only column names and summaries."
          initial={options.share_data}
          onChange={(share_data) => form.set({ share_data })}
        />
      )}
      <FilesField form={form} name="library" label="Library" hint="BibTeX files or PDFs to read and cite" />
      <FilesField form={form} name="code" label="Code" hint="Your code, for experiments to build on" />
      <FilesField form={form} name="results" label="Results" hint="Finished results; no experiment runs" />
      <ModelFields form={form} />
      <ModeChoice form={form} />
      <Choice
        label="Effort"
        options={choices.efforts}
        initial={options.effort}
        onChange={(effort) => form.set({ effort })}
      />
      <Field
        label="Budget in US dollars"
        placeholder="No cap"
        value={String(options.max_cost ?? '')}
        onChange={(max_cost) => form.set({ max_cost })}
      />
      <Field
        label="Budget in tokens"
        placeholder="No cap"
        value={String(options.max_tokens ?? '')}
        onChange={(max_tokens) => form.set({ max_tokens })}
      />
      <div className="arclab-wide">
        <Field
          label="Reviewer"
          placeholder="The same model, or another as PROVIDER:MODEL"
          value={options.reviewer}
          onChange={(reviewer) => form.set({ reviewer })}
        />
      </div>
      <Outlook form={form} />
    </>
  );
}

export function NewStudyFields({ form }: { form: Form }): React.JSX.Element {
  return (
    <>
      <label className="arclab-wide">
        Question
        <textarea
          aria-label="Question"
          rows={2}
          disabled={form.demo}
          placeholder="What do you want to find out?"
          onChange={(event) => form.type({ question: event.target.value })}
        />
      </label>
      <Tick
        label="Replay the demo recording instead. It needs no key."
        initial={false}
        onChange={(demo) => form.type({ demo })}
      />
      {form.demo ? <ModeChoice form={form} /> : <StudyFields form={form} />}
    </>
  );
}

export function SettingsFields({ form }: { form: Form }): React.JSX.Element {
  return (
    <>
      <p className="arclab-wide arclab-quiet">
        Other data, code or results have the study run again from stage 1, and another library from stage 4. A run that
        is under way keeps its models and budgets until it is stopped.
      </p>
      <StudyFields form={form} />
    </>
  );
}
