// Package mplp implements "Mimicking the Thinking Process for Emotion Recognition in
// Conversation with Prompts and Paraphrasing".
//
// Stage 1 fine-tunes BART to complete "speaker feels" from an utterance and the few
// before it. Frozen, it then gives every utterance a feature. Stage 2 is a second
// BART that also reads two prompt vectors, one made from the features of earlier
// turns and one from those of similar training utterances, and that learns to
// describe each label in words. Equation numbers in comments are the paper's.
//
// [Train] writes a model folder. Importing this package lets [erc.Open] open one.
package mplp
