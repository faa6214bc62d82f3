import { defineConfig } from 'vite';

const GATEWAY = 'http://127.0.0.1:4000';

export default defineConfig({
  // Relative URLs, so that a proxy may serve the gateway under a path.
  base: './',
  build: {
    outDir: '../dist/dashboard',
    emptyOutDir: true,
    // The content security policy allows no data: URL.
    assetsInlineLimit: 0,
    modulePreload: { polyfill: false },
  },
  // Only for `vite dashboard`, in front of a gateway on its default port.
  server: {
    host: '127.0.0.1',
    proxy: {
      '/graphql': { target: GATEWAY, ws: true },
      '/backups': { target: GATEWAY },
      '/sign-in': { target: GATEWAY },
    },
  },
});
