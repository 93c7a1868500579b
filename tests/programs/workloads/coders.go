// Uses the compressors, coders and big numbers of Go's standard library.
package main

import (
	"bytes"
	"compress/flate"
	"compress/lzw"
	"encoding/ascii85"
	"encoding/base32"
	"encoding/csv"
	"go/scanner"
	"go/token"
	"io"
	"math/big"
	"net/url"
)

const text = "name,\"note \"\"a\"\"\",7\nfunc f(x int) rune { return 'a' + 0x1f /* b */ },b,-2.5e3\n"

func main() {
	var packed, squeezed bytes.Buffer
	var words scanner.Scanner

	input := bytes.Repeat([]byte(text), 6)
	deflater, _ := flate.NewWriter(&packed, 6)
	deflater.Write(input)
	deflater.Close()
	io.ReadAll(flate.NewReader(&packed))

	squeezer := lzw.NewWriter(&squeezed, lzw.LSB, 8)
	squeezer.Write(input)
	squeezer.Close()
	io.ReadAll(lzw.NewReader(&squeezed, lzw.LSB, 8))

	coded := make([]byte, ascii85.MaxEncodedLen(len(input)))
	ascii85.Decode(make([]byte, len(input)+4), coded[:ascii85.Encode(coded, input)], true)
	base32.StdEncoding.DecodeString(base32.StdEncoding.EncodeToString(input[:43]))

	records, _ := csv.NewReader(bytes.NewReader(input)).ReadAll()
	csv.NewWriter(&packed).WriteAll(records)

	words.Init(token.NewFileSet().AddFile("", -1, len(text)), []byte(text), nil, scanner.ScanComments)
	for _, word, _ := words.Scan(); word != token.EOF; _, word, _ = words.Scan() {
	}

	place, _ := url.Parse("scheme://user:pass@host:80/a%20b/../c?q=1+2&r=%7e#part")
	large, _ := new(big.Int).SetString("123456789012345678901234567890123456789", 10)
	power := new(big.Int).Exp(large, big.NewInt(7), nil)
	println(place.ResolveReference(place).String(), place.Query().Encode(), power.Div(power, large).Sqrt(power).String())
}
