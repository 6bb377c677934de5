// Builds the console, and in development serves it in front of a running dlo.
import { defineConfig } from "vite";

export default defineConfig({
  base: "./",
  logLevel: "warn",
  build: {
    target: "es2022",
    assetsInlineLimit: 0,
    chunkSizeWarningLimit: 800,
    rollupOptions: {
      // Libraries mark their modules for server rendering, which the console does not use.
      onwarn: (warning, warn) => warning.code === "MODULE_LEVEL_DIRECTIVE" || warn(warning),
    },
  },
  server: {
    proxy: { "^/(dlo.v1.|sign-on)": { target: process.env.DLO_URL ?? "http://127.0.0.1:7411" } },
  },
});
