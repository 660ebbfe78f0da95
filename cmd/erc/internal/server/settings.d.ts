// The server puts this before try.js.
declare const settings: { hues: Record<string, string>; needsToken: boolean };
