package kernel

import "golang.org/x/sys/cpu"

func vectorSets() (sets []*Set) {
	if cpu.X86.HasAVX512VNNI && cpu.X86.HasAVX512DQ && cpu.X86.HasAVX512VL {
		sets = append(sets, &Set{
			Name: "AVX-512 VNNI", WeightLimit: 127, lanes: 16, integer: tile{6, 64}, floats: tile{8, 32},
			multiply: multiplyAVX512, half: multiplyHalfAVX512, product: productAVX512, normalize: normalizeAVX512,
			quantize: quantizeAVX512, gelu: geluAVX512, softmax: softmaxAVX512,
		})
	}
	if !cpu.X86.HasAVX2 || !cpu.X86.HasFMA {
		return sets
	}
	// AVX2 sums pairs of products in 16 bits, which hold 2*255*64.
	avx2 := Set{
		Name: "AVX2", WeightLimit: 64, lanes: 8, integer: tile{4, 16}, floats: tile{4, 16},
		multiply: multiplyAVX2, half: multiplyHalfAVX2, product: productAVX2, normalize: normalizeAVX2,
		quantize: quantizeAVX2, gelu: geluAVX2, softmax: softmaxAVX2,
	}
	if cpu.X86.HasAVXVNNI {
		vnni := avx2
		vnni.Name, vnni.WeightLimit, vnni.integer = "AVX-VNNI", 127, tile{6, 16}
		vnni.multiply, vnni.half = multiplyAVXVNNI, multiplyHalfAVXVNNI
		sets = append(sets, &vnni)
	}
	return append(sets, &avx2)
}
