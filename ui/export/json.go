package export

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"io"
)

// jsonOptions selects the documented output: sorted map keys, null for a nil slice or map, and U+FFFD in place of
// invalid UTF-8, which traces can contain.
var jsonOptions = json.JoinOptions(
	json.Deterministic(true),
	json.FormatNilSliceAsNull(true),
	json.FormatNilMapAsNull(true),
	jsontext.AllowInvalidUTF8(true),
	jsontext.EscapeForJS(true),
)

// WriteJSON writes value as indented JSON, followed by a newline. If value cannot be marshaled, it writes nothing.
func WriteJSON(w io.Writer, value any) error {
	encodedJSON, err := json.Marshal(value, jsonOptions, jsontext.WithIndent("  "))
	if err != nil {
		return err
	}
	_, err = w.Write(append(encodedJSON, '\n'))
	return err
}

// quoteJSON returns text as a JSON string.
func quoteJSON(text string) string {
	quotedText, _ := jsontext.AppendQuote(nil, text) // on invalid UTF-8 it substitutes U+FFFD, and its result is valid
	return string(quotedText)
}
