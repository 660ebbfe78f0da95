// Package compact is a small model for live conversations.
//
// An encoder such as BERT reads each utterance once, by itself. MPLP's history
// module then runs over what it remembers of earlier turns. The model sees whether two
// speakers are the same, never their names, and stores no training text.
//
// [Train] writes a model folder. Importing this package lets [erc.Open] open one.
package compact
