package kernel

import (
	"runtime"

	"golang.org/x/sys/cpu"
)

func vectorSets() []*Set {
	// All of Apple's processors have the dot product.
	if !cpu.ARM64.HasASIMDDP && runtime.GOOS != "darwin" {
		return nil
	}
	return []*Set{{
		Name: "NEON", WeightLimit: 127, lanes: 4, integer: tile{6, 16}, floats: tile{4, 16},
		multiply: multiplyNEON, half: multiplyHalfNEON, product: productNEON, normalize: normalizeNEON,
		quantize: quantizeNEON, gelu: geluNEON, softmax: softmaxNEON,
	}}
}
