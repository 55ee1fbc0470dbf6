package export

import (
	"context"
	"image/png"
	"io"
	"path/filepath"
	"strings"

	"schedlab/ui/export/internal/bitmap"
)

const (
	// PNGExtension selects a bitmap instead of an SVG image.
	PNGExtension = ".png"
	// pixelsPerUnit is the PNG scale. At this scale, the chart of one run is 1,920 pixels wide.
	pixelsPerUnit = 2
)

// SelectImageExtension returns ".png" if path has that extension, and otherwise ".svg".
func SelectImageExtension(path string) string {
	if strings.EqualFold(filepath.Ext(path), PNGExtension) {
		return PNGExtension
	}
	return ".svg"
}

// writeImage writes svgDocument to w, in the format that the extension of path selects.
func writeImage(w io.Writer, path, svgDocument string) error {
	if SelectImageExtension(path) != PNGExtension {
		_, err := io.WriteString(w, svgDocument)
		return err
	}
	pixels, err := bitmap.Render(svgDocument, pixelsPerUnit)
	if err != nil {
		return err
	}
	return png.Encode(w, pixels)
}

// NewImageWriter converts the output of writeSVG to the format that the extension of path selects.
func NewImageWriter(path string, writeSVG WriteFunc) WriteFunc {
	return func(ctx context.Context, w io.Writer) error {
		var svgDocument strings.Builder
		if err := writeSVG(ctx, &svgDocument); err != nil {
			return err
		}
		return writeImage(w, path, svgDocument.String())
	}
}
