// Package onnx runs programs on ONNX Runtime 1.24 or later. It needs cgo to build, and the
// shared library only when a model opens; scripts/onnxruntime.sh installs one.
//
// A program that itself uses github.com/yalue/onnxruntime_go should initialise that first.
// This package then shares its environment, and never changes or destroys it.
package onnx
