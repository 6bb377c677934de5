// The server names a replay's choices by the flags of `dlo replay`. Here they go by their labels.
export const LABELS = {
  "--broker": "On broker",
  "--canary": "Canary",
  "--copy": "Send copies",
  "--max-depth": "Max depth",
  "--once-per": "Once per",
  "--order-by": "Order by",
  "--per": "Within each",
  "--rate": "Rate",
  "--remove-header": "Remove headers",
  "--return": "Return them",
  "--to": "To queue",
};

/** Only a word of its own, so that a queue named orders--to keeps its name. */
const FLAG = new RegExp(
  `(?<=^|[ (])(${Object.keys(LABELS).join("|")})(?: QUEUE| NAME| FIELD)?(?=$|[ ,)])`,
  "g",
);

export const withLabels = (text: string) =>
  text.replace(FLAG, (_, flag: keyof typeof LABELS) => `“${LABELS[flag]}”`);
