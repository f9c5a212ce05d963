/** The Studies panel. Its tab carries the number of waiting decisions. */

import { ReactWidget } from '@jupyterlab/apputils';
import * as React from 'react';

import { type Actions, notifyFailure } from './actions';
import { Details } from './details';
import { studyIcon } from './icon';
import { Row } from './row';
import type { Store } from './store';

export class Sidebar extends ReactWidget {
  constructor(
    private readonly store: Store,
    private readonly actions: Actions,
    private readonly onNewStudy: () => void,
  ) {
    super();
    this.id = 'arc-studies';
    this.addClass('arclab-sidebar');
    this.title.icon = studyIcon;
    this.title.caption = 'Studies';
    store.changed.connect(() => this.showChange());
  }

  render(): React.JSX.Element {
    const { store } = this;
    return (
      <>
        <div className="arclab-header">
          <h2>Studies</h2>
          <button onClick={() => void notifyFailure(this.actions.chooseModel())}>Model</button>
          <button onClick={this.onNewStudy}>New study</button>
        </div>
        {store.error && (
          <p className="arclab-problem" role="alert">
            {store.error}
          </p>
        )}
        <ul className="arclab-studies" aria-label="Studies">
          {store.studies.map((study) => {
            const selected = study.path === store.selectedPath;
            return (
              <li key={study.path}>
                <Row study={study} selected={selected} onToggle={() => store.select(selected ? null : study.path)} />
                {selected && <Details study={study} actions={this.actions} />}
              </li>
            );
          })}
        </ul>
        {store.listing?.studies.length === 0 && (
          <p className="arclab-quiet">There is no study under this folder yet.</p>
        )}
        {store.listing?.complete === false && (
          <p className="arclab-quiet">Not every folder was searched. Start JupyterLab nearer to your studies.</p>
        )}
      </>
    );
  }

  protected override onAfterShow(): void {
    this.store.watch(true);
    this.update();
  }

  protected override onAfterHide(): void {
    this.store.watch(false);
  }

  private showChange(): void {
    const waiting = String(this.store.waiting.length);
    if (this.title.dataset['arc-waiting'] !== waiting) {
      this.title.dataset = { ...this.title.dataset, 'arc-waiting': waiting };
    }
    if (this.isVisible) {
      this.update();
    }
  }
}
