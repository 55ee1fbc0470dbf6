package bitmap

import (
	"fmt"
	"image"
	"math"
	"regexp"
	"sync"
	"unicode"
)

// curveSegmentCount is the number of line segments that approximate a curve or a half circle.
const curveSegmentCount = 8

type point struct{ x, y float64 }

func (p point) addOffset(offset point) point { return point{p.x + offset.x, p.y + offset.y} }

func (p point) subtractOffset(offset point) point { return point{p.x - offset.x, p.y - offset.y} }

func (p point) applyScale(factor float64) point { return point{p.x * factor, p.y * factor} }

func (p point) computeLength() float64 { return math.Hypot(p.x, p.y) }

// interpolatePoints returns start for a fraction of 0, and end for 1.
func interpolatePoints(start, end point, fraction float64) point {
	return start.addOffset(end.subtractOffset(start).applyScale(fraction))
}

// A path is a list of polylines. A closed polyline ends with its first vertex.
type path [][]point

func (p *path) moveTo(vertex point) { *p = append(*p, []point{vertex}) }

func (p path) lineTo(vertex point) { p[len(p)-1] = append(p[len(p)-1], vertex) }

func (p path) getLastVertex() point {
	if len(p) == 0 {
		return point{}
	}
	subpath := p[len(p)-1]
	return subpath[len(subpath)-1]
}

// appendHalfCircle draws counterclockwise on the screen, from the last vertex to the diametrically opposite end.
func (p path) appendHalfCircle(end point) {
	center := interpolatePoints(p.getLastVertex(), end, 0.5)
	radius := p.getLastVertex().subtractOffset(center)
	for step := 1; step <= curveSegmentCount; step++ {
		sine, cosine := math.Sincos(-math.Pi * float64(step) / curveSegmentCount)
		p.lineTo(center.addOffset(point{radius.x*cosine - radius.y*sine, radius.x*sine + radius.y*cosine}))
	}
}

func newRectangle(corner, size point) path {
	return path{{corner, corner.addOffset(point{x: size.x}), corner.addOffset(size),
		corner.addOffset(point{y: size.y}), corner}}
}

func newCircle(center point, radius float64) path {
	leftPoint, rightPoint := center.subtractOffset(point{x: radius}), center.addOffset(point{x: radius})
	circle := path{{leftPoint}}
	circle.appendHalfCircle(rightPoint)
	circle.appendHalfCircle(leftPoint)
	return circle
}

var (
	loadTokenPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[A-Za-z]|-?\d*\.?\d+`) })
	// argumentCountByCommand lists the supported commands. An arc must be a half circle, and is assumed to be
	// counterclockwise.
	argumentCountByCommand = map[rune]int{'M': 2, 'L': 2, 'H': 1, 'V': 1, 'A': 7, 'Z': 0}
)

// parsePath parses pathData, in which each command must be explicit.
func parsePath(pathData string) (path, error) {
	var parsedPath path
	for tokens := loadTokenPattern().FindAllString(pathData, -1); len(tokens) > 0; {
		letter := rune(tokens[0][0])
		command := unicode.ToUpper(letter)
		argumentCount, isSupported := argumentCountByCommand[command]
		if !isSupported || len(tokens) <= argumentCount || parsedPath == nil && command != 'M' {
			return nil, fmt.Errorf("the path command %q is not supported at this position", tokens[0])
		}
		arguments := tokens[1 : 1+argumentCount]
		tokens = tokens[1+argumentCount:]
		parsedPath.appendCommand(command, arguments, unicode.IsLower(letter))
	}
	return parsedPath, nil
}

func (p *path) appendCommand(command rune, arguments []string, isRelative bool) {
	var origin point
	vertex := p.getLastVertex()
	if isRelative {
		origin = vertex
	}
	switch command {
	case 'Z':
		vertex = (*p)[len(*p)-1][0]
	case 'H':
		vertex.x = origin.x + parseNumber(arguments[0])
	case 'V':
		vertex.y = origin.y + parseNumber(arguments[0])
	default:
		coordinates := arguments[len(arguments)-2:]
		vertex = origin.addOffset(point{parseNumber(coordinates[0]), parseNumber(coordinates[1])})
	}
	switch command {
	case 'M':
		p.moveTo(vertex)
	case 'A':
		p.appendHalfCircle(vertex)
	default:
		p.lineTo(vertex)
	}
}

func (p path) applyTransform(mapping transform) path {
	mappedPath := make(path, len(p))
	for i, subpath := range p {
		mappedPath[i] = make([]point, len(subpath))
		for j, vertex := range subpath {
			mappedPath[i][j] = mapping.mapPoint(vertex)
		}
	}
	return mappedPath
}

// computeBounds returns the smallest rectangle of pixels that contains p.
func (p path) computeBounds() image.Rectangle {
	if len(p) == 0 {
		return image.Rectangle{}
	}
	minCorner, maxCorner := p[0][0], p[0][0]
	for _, subpath := range p {
		for _, vertex := range subpath {
			minCorner = point{min(minCorner.x, vertex.x), min(minCorner.y, vertex.y)}
			maxCorner = point{max(maxCorner.x, vertex.x), max(maxCorner.y, vertex.y)}
		}
	}
	return image.Rect(
		int(math.Floor(minCorner.x)), int(math.Floor(minCorner.y)), int(math.Ceil(maxCorner.x)),
		int(math.Ceil(maxCorner.y)))
}

// splitDashes returns the dashes of p. dashLengths alternates the positive lengths of dashes and gaps, or is empty.
func (p path) splitDashes(dashLengths []float64) path {
	if len(dashLengths) == 0 {
		return p
	}
	var dashes path
	for _, subpath := range p {
		dashIndex, remainingLength, position := 0, dashLengths[0], subpath[0]
		dashes.moveTo(position)
		for _, vertex := range subpath[1:] {
			distance := vertex.subtractOffset(position).computeLength()
			for distance > remainingLength {
				position = interpolatePoints(position, vertex, remainingLength/distance)
				distance -= remainingLength
				if dashIndex%2 == 0 {
					dashes.lineTo(position)
				} else {
					dashes.moveTo(position)
				}
				dashIndex++
				remainingLength = dashLengths[dashIndex%len(dashLengths)]
			}
			remainingLength -= distance
			position = vertex
			if dashIndex%2 == 0 {
				dashes.lineTo(position)
			}
		}
	}
	return dashes
}

// traceStroke returns the outline of a stroke of width along p: a rectangle for each segment, and a circle at each
// joint. All shapes have the same orientation, so that their overlaps do not cancel.
func (p path) traceStroke(width float64) path {
	var outline path
	for _, subpath := range p {
		for i := 1; i < len(subpath); i++ {
			start, end := subpath[i-1], subpath[i]
			direction := end.subtractOffset(start)
			if direction == (point{}) {
				continue
			}
			normal := point{-direction.y, direction.x}.applyScale(width / 2 / direction.computeLength())
			outline = append(outline,
				[]point{start.addOffset(normal), end.addOffset(normal), end.subtractOffset(normal),
					start.subtractOffset(normal)})
			if i > 1 {
				outline = append(outline, newCircle(start, width/2)...)
			}
		}
	}
	return outline
}
