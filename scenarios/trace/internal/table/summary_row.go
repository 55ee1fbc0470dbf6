package table

import "strings"

// DescribeNonJobRow returns the skip cause for cells, a comment row or a summary row.
func DescribeNonJobRow(cells []string) string {
	if strings.HasPrefix(cells[0], "#") {
		return "a comment row"
	}
	return "a summary row"
}
