package exercise

import (
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"schedlab/scenarios/config"
	"schedlab/sim/format"
)

// The limits of a roster.
const (
	MaxStudents    = 5000
	MaxRosterBytes = 16 << 20
	maxNameLength  = 200
	// maxTitleLines is the number of lines in which ParseRoster searches for the header.
	maxTitleLines = 30
)

// rosterSeparators is in order of precedence. The comma is last because it also occurs within names.
const rosterSeparators = "\t;|,"

// The headers of each column of a roster, as normalizeHeader returns them, in order of precedence.
var (
	fullNameHeaders  = strings.Fields("fullname studentname name student displayname students names nombrecompleto")
	givenNameHeaders = strings.Fields(
		"firstname givenname forename first firstnames givennames vorname prénom prenom nombre voornaam")
	familyNameHeaders = strings.Fields(
		"lastname familyname surname last nachname nom apellido apellidos achternaam")
	idHeaders = strings.Fields("studentid studentnumber studentno idnumber sisuserid sid matrikelnummer id netid " +
		"username login sisloginid userid email emailaddress mail emailadresse")
)

func normalizeHeader(cell string) string { return strings.ReplaceAll(joinWords(cell), "-", "") }

// A rosterLayout stores the position of a roster's header, and the indexes of its columns.
type rosterLayout struct {
	separator rune
	// firstRowIndex is the index of the line after the header, or 0 if there is no header.
	firstRowIndex, columnCount int
	// Each list is in order of precedence.
	fullNameColumns, givenNameColumns, familyNameColumns, idColumns []int
}

func (l rosterLayout) countKnownColumns() int {
	return len(l.fullNameColumns) + len(l.givenNameColumns) + len(l.familyNameColumns) + len(l.idColumns)
}

// hasSameColumns reports whether l and adjacentLayout have several columns, and the same recognized columns.
func (l rosterLayout) hasSameColumns(adjacentLayout rosterLayout) bool {
	return l.columnCount > 1 && l.columnCount == adjacentLayout.columnCount &&
		l.countKnownColumns() == adjacentLayout.countKnownColumns() &&
		slices.Equal(l.fullNameColumns, adjacentLayout.fullNameColumns)
}

func newRosterReader(content string, separator rune) *csv.Reader {
	reader := csv.NewReader(strings.NewReader(content))
	reader.Comma, reader.FieldsPerRecord = separator, -1
	reader.LazyQuotes, reader.TrimLeadingSpace = true, separator != '\t'
	return reader
}

// parseHeader returns the layout of a roster whose header is line.
func parseHeader(line string, separator rune) rosterLayout {
	cells, _ := newRosterReader(line, separator).Read() // An empty line has no cells.
	for i, cell := range cells {
		cells[i] = normalizeHeader(cell)
	}
	findColumns := func(headers []string) (columnIndexes []int) {
		for _, header := range headers {
			if columnIndex := slices.Index(cells, header); columnIndex >= 0 {
				columnIndexes = append(columnIndexes, columnIndex)
			}
		}
		return columnIndexes
	}
	layout := rosterLayout{
		separator: separator, columnCount: len(cells),
		fullNameColumns: findColumns(fullNameHeaders), idColumns: findColumns(idHeaders),
		givenNameColumns: findColumns(givenNameHeaders), familyNameColumns: findColumns(familyNameHeaders),
	}
	// If there is a column for only one part of the name, the column "Name" contains the other part.
	if layout.givenNameColumns != nil && layout.familyNameColumns == nil {
		layout.familyNameColumns, layout.fullNameColumns = layout.fullNameColumns, nil
	} else if layout.familyNameColumns != nil && layout.givenNameColumns == nil {
		layout.givenNameColumns, layout.fullNameColumns = layout.fullNameColumns, nil
	}
	return layout
}

// detectLayout returns the layout of lines. The header is the last leading line that has the maximum number of
// recognized columns.
func detectLayout(lines []string) rosterLayout {
	leadingLines := lines[:min(len(lines), maxTitleLines)]
	selectedLayout := rosterLayout{separator: ','}
	for _, separator := range slices.Backward([]rune(rosterSeparators)) {
		if strings.ContainsRune(strings.Join(leadingLines, ""), separator) {
			selectedLayout.separator = separator
		}
	}
	for lineIndex, line := range leadingLines {
		for _, separator := range rosterSeparators {
			if separator != ',' && !strings.ContainsRune(line, separator) {
				continue
			}
			candidateLayout := parseHeader(line, separator)
			candidateLayout.firstRowIndex = lineIndex + 1
			knownCount, maxKnownCount := candidateLayout.countKnownColumns(), selectedLayout.countKnownColumns()
			// A line with one cell, such as "Students", may be a title.
			isBelowTitle := knownCount == maxKnownCount && selectedLayout.columnCount == 1 &&
				lineIndex >= selectedLayout.firstRowIndex
			// A cell such as "Student" is a role, and not a header, if the adjacent row also has it.
			matchesLine := func(adjacentIndex int) bool {
				return adjacentIndex >= 0 && adjacentIndex < len(lines) &&
					candidateLayout.hasSameColumns(parseHeader(lines[adjacentIndex], separator))
			}
			isRepeated := matchesLine(lineIndex-1) || matchesLine(lineIndex+1)
			if knownCount > 0 && !isRepeated && (knownCount > maxKnownCount || isBelowTitle) {
				selectedLayout = candidateLayout
			}
		}
	}
	return selectedLayout
}

// parseRow returns the student in cells, which are not all empty.
func (l rosterLayout) parseRow(cells []string) (Student, error) {
	if l.columnCount <= 1 {
		return parseUnlabeledRow(cells), nil
	}
	if len(cells) > l.columnCount {
		return Student{}, fmt.Errorf("the row has %d cells, and the header has %d; quote a name that contains %q",
			len(cells), l.columnCount, l.separator)
	}
	getCell := func(columnIndexes []int) string {
		for _, columnIndex := range columnIndexes {
			if columnIndex < len(cells) && cells[columnIndex] != "" {
				return cells[columnIndex]
			}
		}
		return ""
	}
	joinedName := strings.TrimSpace(getCell(l.givenNameColumns) + " " + getCell(l.familyNameColumns))
	student := Student{Name: cmp.Or(joinedName, getCell(l.fullNameColumns), getCell(l.idColumns)),
		ID: getCell(l.idColumns)}
	if student.Name == "" {
		return student, errors.New("the row has neither a name nor an ID")
	}
	return student, nil
}

// parseUnlabeledRow uses the first of cells that contains a digit or an @ as the ID, and the cells without these
// characters as the name.
func parseUnlabeledRow(cells []string) Student {
	var student Student
	var nameParts []string
	for _, cell := range cells {
		if strings.ContainsAny(cell, "0123456789@") {
			student.ID = cmp.Or(student.ID, cell)
		} else if cell != "" {
			nameParts = append(nameParts, cell)
		}
	}
	student.Name = cmp.Or(strings.Join(nameParts, ", "), student.ID)
	return student
}

// normalizeCells collapses the white space in each of cells, and removes the trailing empty cells.
func normalizeCells(cells []string) []string {
	for i, cell := range cells {
		cells[i] = format.SanitizeText(norm.NFC.String(strings.Join(strings.Fields(cell), " ")))
		// A program that stores IDs as floating-point numbers writes 1001 as 1001.0.
		digits, hasFraction := strings.CutSuffix(cells[i], ".0")
		if hasFraction && strings.Trim(digits, "0123456789") == "" {
			cells[i] = digits
		}
	}
	for len(cells) > 0 && cells[len(cells)-1] == "" {
		cells = cells[:len(cells)-1]
	}
	return cells
}

// isStudentRow is false for a row without letters or digits, a comment, and the row of maximum scores in a Canvas
// gradebook.
func isStudentRow(cells []string) bool {
	return joinWords(strings.Join(cells, "")) != "" && !strings.HasPrefix(cells[0], "#") &&
		normalizeHeader(cells[0]) != "pointspossible"
}

// ParseRoster parses content, which is a list of names, or a table with columns of names and IDs.
func ParseRoster(content string, source config.Source) ([]Student, error) {
	lines := strings.Split(content, "\n")
	isNotText := func(line string) bool { return !utf8.ValidString(line) || strings.ContainsRune(line, 0) }
	if lineIndex := slices.IndexFunc(lines, isNotText); lineIndex >= 0 {
		position := config.Position{Source: &source, Line: lineIndex + 1}
		return nil, position.Errorf(`the line is not UTF-8 text; save the roster as "CSV UTF-8"`)
	}
	layout := detectLayout(lines)
	reader := newRosterReader(strings.Join(lines[layout.firstRowIndex:], "\n"), layout.separator)
	var students []Student
	lineByIdentity := map[string]int{}
	for {
		cells, err := reader.Read()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, fmt.Errorf("%s: %w", source.Name, err)
		}
		relativeLine, _ := reader.FieldPos(0)
		position := config.Position{Source: &source, Line: layout.firstRowIndex + relativeLine}
		if len(cells) > 0 && strings.Contains(cells[len(cells)-1], "\n") && len(cells) < max(layout.columnCount, 2) {
			return nil, position.Errorf("a quotation mark is not closed on this line")
		}
		cells = normalizeCells(cells)
		if !isStudentRow(cells) {
			continue
		}
		student, err := layout.parseRow(cells)
		identity := student.getIdentity()
		switch {
		case err != nil:
			return nil, position.WrapError("", err)
		case utf8.RuneCountInString(student.String()) > maxNameLength:
			return nil, position.Errorf("the name and the ID exceed %d characters", maxNameLength)
		case lineByIdentity[identity] > 0:
			return nil, position.Errorf("%q is also on line %d; each student requires a distinct ID or name",
				identity, lineByIdentity[identity])
		case len(students) == MaxStudents:
			return nil, position.Errorf("the roster exceeds %s", format.FormatCount(MaxStudents, "student"))
		}
		lineByIdentity[identity] = position.Line
		students = append(students, student)
	}
	if students == nil {
		return nil, fmt.Errorf("%s: the roster has no students; write one name on each line", source.Name)
	}
	assignVariants(students)
	return students, nil
}
