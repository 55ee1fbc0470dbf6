package conf

import (
	"errors"
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"schedlab/policies/spec"
)

// The limits on Include lines.
const (
	maxIncludeDepth  = 16
	maxIncludedFiles = 1000
	maxTotalBytes    = 16 << 20
)

// A line is a logical line of a slurm.conf.
type line struct {
	// position is "file:line".
	position string
	fields   []Field
}

var lineEndNormalizer = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\ufeff", "", "\u00a0", " ")

// splitLines yields each physical line of fileText with its line number.
func splitLines(fileText string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for i, lineText := range strings.Split(lineEndNormalizer.Replace(fileText), "\n") {
			if !yield(i+1, strings.TrimSpace(lineText)) {
				return
			}
		}
	}
}

// splitLogicalLines yields each line of fileText without its comment, joined with its backslash continuations.
func splitLogicalLines(fileText string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		var segments []string
		for lineNumber, lineText := range splitLines(fileText + "\n") {
			lineText, _, _ = strings.Cut(strings.ReplaceAll(lineText, `\#`, ""), "#")
			lineText, isContinued := strings.CutSuffix(strings.TrimSpace(lineText), `\`)
			segments = append(segments, lineText)
			if isContinued {
				continue
			}
			if logicalLine := strings.Join(segments, ""); logicalLine != "" &&
				!yield(lineNumber+1-len(segments), logicalLine) {
				return
			}
			segments = segments[:0]
		}
	}
}

var (
	// fieldPattern also accepts a doubled "=", and spaces around "=" and ",".
	fieldPattern   = regexp.MustCompile(`^\s*([\w.]+)\s*[-+*/]?=+\s*(?:"([^"]*)"|((?:\s*,\s*|\S)*))`)
	includePattern = regexp.MustCompile(`(?i)^include\s+"?([^"=]+)"?$`)
	// errSyntax omits the text of the line, because the file could be unrelated and contain private data.
	errSyntax = errors.New("expected Key=Value")
)

func parseFields(lineText string) ([]Field, error) {
	var fields []Field
	for strings.TrimSpace(lineText) != "" {
		match := fieldPattern.FindStringSubmatch(lineText)
		if match == nil {
			return fields, errSyntax
		}
		fields = append(fields, Field{match[1], match[2] + strings.Join(strings.Fields(match[3]), "")})
		lineText = lineText[len(match[0]):]
	}
	return fields, nil
}

// A lexer splits a slurm.conf and its included files into lines.
type lexer struct {
	env      spec.Env
	rootPath string
	// includeStack lists the files whose Include lines lead to the current file.
	includeStack         []string
	fileCount, byteCount int
	clusterName          string
	lines                []line
}

func (l *lexer) scanFile(fileName, fileText string) error {
	l.includeStack = append(l.includeStack, fileName)
	for lineNumber, lineText := range splitLogicalLines(fileText) {
		position := fmt.Sprintf("%s:%d", fileName, lineNumber)
		if match := includePattern.FindStringSubmatch(lineText); match != nil {
			if err := l.scanIncludedFiles(position, match[1]); err != nil {
				return err
			}
			continue
		}
		fields, err := parseFields(lineText)
		// Free text may follow the value of a key that does not affect scheduling, such as Reason or Comment.
		if err != nil && (len(fields) == 0 || affectsScheduling(fields[0].Key)) {
			return fmt.Errorf("%s: %w", position, err)
		}
		for _, field := range fields {
			if strings.EqualFold(field.Key, "ClusterName") {
				l.clusterName = strings.ToLower(field.Value)
			}
		}
		l.lines = append(l.lines, line{position, fields})
	}
	l.includeStack = l.includeStack[:len(l.includeStack)-1]
	return nil
}

func (l *lexer) scanIncludedFiles(position, pattern string) error {
	includedFiles, err := l.env.ReadIncludedFiles(l.rootPath, strings.ReplaceAll(pattern, "%c", l.clusterName))
	if err != nil {
		return fmt.Errorf("%s: Include: %w", position, err)
	}
	for _, file := range includedFiles {
		l.fileCount++
		l.byteCount += len(file.Text)
		switch {
		case slices.Contains(l.includeStack, file.Name):
			return fmt.Errorf("%s: Include cycle: %s includes %s",
				position, strings.Join(l.includeStack, " includes "), file.Name)
		case len(l.includeStack) > maxIncludeDepth || l.fileCount > maxIncludedFiles || l.byteCount > maxTotalBytes:
			return fmt.Errorf("%s: Include exceeds the limit of %d levels, %d files or %d MB",
				position, maxIncludeDepth, maxIncludedFiles, maxTotalBytes>>20)
		}
		if err := l.scanFile(file.Name, file.Text); err != nil {
			return err
		}
	}
	return nil
}

// formatFields returns fields as one line of a slurm.conf.
func formatFields(fields []Field) string {
	fieldTexts := make([]string, len(fields))
	for i, field := range fields {
		fieldTexts[i] = field.Key + "=" + field.Value
		if field.Value == "" || strings.ContainsFunc(field.Value, unicode.IsSpace) {
			fieldTexts[i] = field.Key + `="` + field.Value + `"`
		}
	}
	return strings.Join(fieldTexts, " ")
}
