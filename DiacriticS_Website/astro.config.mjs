import node from "@astrojs/node";
import { defineConfig, envField } from "astro/config";

// Astro reads a secret at run time, and refuses to bundle it for the browser.
const secret = /** @type {const} */ ({ context: "server", access: "secret" });

export default defineConfig({
  site: process.env.PUBLIC_SITE_URL || undefined,
  adapter: node({ mode: "standalone" }),
  session: false,
  devToolbar: { enabled: false },
  markdown: { syntaxHighlight: false }, // it would need inline styles
  security: { csp: { directives: ["default-src 'self'", "base-uri 'none'", "form-action 'none'"] } },
  env: {
    schema: {
      DIACRITICS_GPU_ENDPOINT: envField.string({ ...secret, optional: true, url: true }),
      DIACRITICS_GPU_TOKEN: envField.string({ ...secret, optional: true }),
      DIACRITICS_TIMEOUT_MS: envField.number({ ...secret, default: 60_000, int: true, min: 1 }),
      DIACRITICS_RATE_LIMIT: envField.number({ ...secret, default: 1200, int: true, min: 1 }),
      DIACRITICS_TRUSTED_PROXIES: envField.number({ ...secret, default: 0, int: true, min: 0 }),
      DIACRITICS_MODEL_LABEL: envField.string({ ...secret, default: "DiacriticS" }),
    },
  },
});
