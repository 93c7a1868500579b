// Uses the parsers and coders of Go's standard library.
package main

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"io"
	"regexp/syntax"
	"text/tabwriter"
	"text/template/parse"
	"time"
)

type order struct {
	Name  string    `json:"name" xml:"name,attr"`
	Sizes []float64 `json:"sizes,omitempty" xml:"size"`
	Paid  bool
	Next  *order `json:",omitempty"`
}

func main() {
	var out bytes.Buffer
	var anything interface{}
	var back order

	first := order{"a \"b\" <é>\n", []float64{1, -2.5e30, 0.001}, true, &order{Name: "c"}}
	text, _ := json.MarshalIndent(first, "", " ")
	json.Unmarshal(text, &back)
	json.Unmarshal(text, &anything)
	json.Unmarshal(text[:30], &anything)
	text, _ = xml.Marshal(first)
	xml.Unmarshal(text, &back)
	for _, pattern := range []string{`^(ab|ac|ad)+[^x-z\d]{2,4}?$`, `(?i)(?P<word>\w+)\s*=\b.*|\x41`, `a(b`} {
		if tree, err := syntax.Parse(pattern, syntax.Perl); err == nil {
			program, _ := syntax.Compile(tree.Simplify())
			out.WriteString(tree.String() + "\t" + program.String())
		}
	}
	table := tabwriter.NewWriter(io.Discard, 4, 8, 1, ' ', 0)
	table.Write(out.Bytes())
	table.Flush()
	parse.Parse("page", `a {{if .X}}{{range $i, $v := .Y}}{{$v.Z 1.5 "s" 'c'}}{{end}}{{else}}b{{/* c */}}{{end}}`, "", "")
	time.Sleep(time.Second / 2) // the lexer's goroutine has some lines left to run
}
