// Type-aware rules, React's rules of hooks, and no way for a letter to become markup.
import hooks from "eslint-plugin-react-hooks";
import typescript from "typescript-eslint";

export default typescript.config(
  { ignores: ["src/gen"] },
  typescript.configs.recommendedTypeChecked,
  hooks.configs["recommended-latest"],
  {
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      "react-hooks/exhaustive-deps": "error",
      "no-restricted-syntax": [
        "error",
        {
          selector:
            ":matches(JSXIdentifier, Identifier)[name=/^(dangerouslySetInner|inner|outer|insertAdjacent)HTML$/]",
          message: "A letter's content is text, never markup.",
        },
      ],
    },
  },
);
