# One function with two names, each of which the assembler describes.
	.text
	.globl main, also_main
	.type main, @function
	.type also_main, @function
main:
also_main:
	xor %eax, %eax
	ret
	.size main, . - main
	.size also_main, . - also_main
	.section .note.GNU-stack, "", @progbits
