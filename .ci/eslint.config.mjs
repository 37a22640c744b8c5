// .ci/run copies this beside the tools that it installs, so that the repository needs no package.json.
import js from "@eslint/js";
import globals from "globals";

export default [js.configs.recommended, { languageOptions: { globals: globals.browser }, rules: { eqeqeq: "error", "prefer-const": "error", "no-eval": "error" } }];
