import js from "@eslint/js";
import globals from "globals";

// It runs from the repository's root, so that it reaches the trace page too.
export default [
  { ignores: ["editors/vscode/out"] },
  js.configs.recommended,
  { files: ["editors/vscode/**/*.js"], languageOptions: { sourceType: "commonjs", globals: globals.node } },
  { files: ["src/cli/picture/*.js"], languageOptions: { sourceType: "script", globals: globals.browser } },
];
