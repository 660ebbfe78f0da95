// Package huggingface runs Hugging Face's sequence classifiers as they are, without Python.
// Importing it lets [erc.Open] open a folder that transformers saved, or a copy that package
// export made of one.
//
// Such a model reads each turn alone, and its confidences are not calibrated. Nothing here
// uses the network: package hub downloads a model by its name.
package huggingface
