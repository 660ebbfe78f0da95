// What the server sends; view.go and its neighbours describe the fields.

interface Mark { tag?: number; accepted?: boolean }
interface Change { id: number; from: Mark; to: Mark }
interface Tag { id: number; name: string; colour: string; key: string; given: number; accepted: number }
interface Step { id: number; name: string }
interface Saved { step: number; turn: number }

interface Turn {
  id: number; number: number; speaker: string; pieces: string[]; mark: Mark;
  suggestion?: { tag: number; label: string; confidence: number };
}

interface View {
  name: string; tags: Tag[]; undo: Step; redo: Step; size: number; given: number; accepted: number;
  method: string; starter: string[]; training: boolean; unscored: number; problem: string;
  at: number; ended: boolean; matches: number; turns: Turn[] | null; coming: Turn[] | null;
  conversation: { id: number; name: string; source: string; size: number; given: number };
}

interface Source { name: string; first: number; size: number; given: number }
interface Contents { sources: Source[] | null; speakers: string[] | null }
interface Progress { tested: number; right: number; curve: string; disputes: Turn[] | null }
interface Offer { id: string; count: number; error: number; claimed: number; tested: number; wrong: number }
