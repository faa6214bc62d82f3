import { render } from 'preact';
import { App } from './shell/app.tsx';
import { applyTheme, savedTheme } from './shell/theme.tsx';
import './styles/base.css';
import './styles/shell.css';
import './styles/routing.css';
import './styles/tail.css';

applyTheme(savedTheme());
render(<App />, document.getElementById('app') as HTMLElement);
