package swf

import (
	"fmt"

	"schedlab/scenarios/trace/internal/scalar"
)

// lineFields contains the fields of the current line.
type lineFields struct {
	values [fieldCount]float64
	// ranges contains the byte range of each non-negative value in the line.
	ranges [fieldCount]byteRange
	// hasNames is true once any line has contained a non-numeric label.
	hasNames bool
}

type byteRange struct{ start, end uint }

func isSpace(char byte) bool { return char == ' ' || char == '\t' || char == '\r' }

// splitLine parses the numbers in line, up to any comment, and returns the field count.
func (f *lineFields) splitLine(line []byte) (int, error) {
	for offset, fieldIndex := uint(0), uint(0); ; fieldIndex++ {
		offset, fieldIndex = f.parseIntegers(line, offset, fieldIndex)
		if offset >= uint(len(line)) || line[offset] == ';' {
			return int(fieldIndex), nil
		}
		if fieldIndex == fieldCount {
			return 0, fmt.Errorf("the line has more than the %d fields of SWF", fieldCount)
		}
		var err error
		if offset, err = f.parseField(line, offset, int(fieldIndex)); err != nil {
			return int(fieldIndex), err
		}
	}
}

// parseIntegers parses the fields from offset and fieldIndex on, while they are -1 or unsigned integers. It returns the
// position of the first other text. It is the reader's hot loop: it has no calls, so that its variables remain in
// registers, and its indexes are unsigned, so that the compiler omits bounds checks.
func (f *lineFields) parseIntegers(line []byte, offset, fieldIndex uint) (nextOffset, nextFieldIndex uint) {
	for length := uint(len(line)); offset < length; offset++ {
		startOffset, integer := offset, int(line[offset]-'0')
		switch {
		case integer <= 9:
			for offset++; offset < length && line[offset]-'0' <= 9; offset++ {
				integer = integer*10 + int(line[offset]-'0')
			}
		case isSpace(line[offset]):
			continue
		case line[offset] == '-' && offset+1 < length && line[offset+1] == '1':
			integer = -1
			offset += 2
		}
		if offset < length && !isSpace(line[offset]) || offset-startOffset > scalar.MaxExactDigits ||
			fieldIndex >= fieldCount {
			return startOffset, fieldIndex
		}
		f.values[fieldIndex] = float64(integer)
		f.ranges[fieldIndex] = byteRange{startOffset, offset}
		fieldIndex++
	}
	return offset, fieldIndex
}

// parseField parses the number at startOffset into the field at fieldIndex, and returns its end offset.
func (f *lineFields) parseField(line []byte, startOffset uint, fieldIndex int) (endOffset uint, err error) {
	endOffset = startOffset
	for endOffset < uint(len(line)) && !isSpace(line[endOffset]) && line[endOffset] != ';' {
		endOffset++
	}
	f.ranges[fieldIndex] = byteRange{startOffset, endOffset}
	f.values[fieldIndex], err = scalar.ParseNumber(string(line[startOffset:endOffset]))
	if err != nil && fieldIndex >= fieldUser && fieldIndex <= fieldPartition {
		// The standard specifies numbers for the user, group, program, queue and partition, but many converters write
		// names.
		f.values[fieldIndex], err = 0, nil
		f.hasNames = true
	}
	if err != nil {
		return endOffset, fmt.Errorf("field %d: %w", fieldIndex+1, err)
	}
	return endOffset, nil
}

// getLabel returns the text of the field at fieldIndex without a plus sign, or nil if the field is negative.
func (f *lineFields) getLabel(line []byte, fieldIndex int) []byte {
	if f.values[fieldIndex] < 0 {
		return nil
	}
	label := line[f.ranges[fieldIndex].start:f.ranges[fieldIndex].end]
	if label[0] == '+' {
		return label[1:]
	}
	return label
}
