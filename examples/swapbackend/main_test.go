//go:build libtorch

package main

func Example() {
	main()
	// Output:
	// cpu sadness
	// onnx sadness
	// torch sadness
}
