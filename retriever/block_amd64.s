#include "textflag.h"

// func nextBlockAVX2(columns [][]byte, start, least int) (block int, mask uint64)
TEXT ·nextBlockAVX2(SB), NOSPLIT, $0-56
	MOVQ         columns_base+0(FP), SI
	MOVQ         columns_len+8(FP), DI
	LEAQ         (DI)(DI*2), DI
	LEAQ         (SI)(DI*8), DI         // the end of columns, at 24 bytes a slice
	MOVQ         8(SI), R8              // len(columns[0])
	MOVQ         start+24(FP), CX
	MOVQ         least+32(FP), AX
	VMOVQ        AX, X2
	VPBROADCASTB X2, Y2
	XORL         AX, AX

block:
	CMPQ  CX, R8
	JGE   done
	VPXOR Y0, Y0, Y0
	VPXOR Y1, Y1, Y1
	MOVQ  SI, BX

column:
	MOVQ   (BX), DX
	VPADDB (DX)(CX*1), Y0, Y0
	VPADDB 32(DX)(CX*1), Y1, Y1
	ADDQ   $24, BX
	CMPQ   BX, DI
	JB     column

	// A sum has reached least if the lower of the two is least.
	VPMINUB   Y2, Y0, Y0
	VPMINUB   Y2, Y1, Y1
	VPCMPEQB  Y2, Y0, Y0
	VPCMPEQB  Y2, Y1, Y1
	VPMOVMSKB Y0, AX
	VPMOVMSKB Y1, DX
	SHLQ      $32, DX
	ORQ       DX, AX
	JNZ       done
	ADDQ      $64, CX
	JMP       block

done:
	MOVQ CX, block+40(FP)
	MOVQ AX, mask+48(FP)
	VZEROUPPER
	RET
