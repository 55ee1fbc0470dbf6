package export

import (
	"fmt"

	"schedlab/sim"
)

// An rgb is a color, as 0xRRGGBB.
type rgb uint32

func (c rgb) String() string { return fmt.Sprintf("#%06x", uint32(c)) }

// splitComponents returns the red, green and blue components of c, each from 0 to 255.
func (c rgb) splitComponents() [3]float64 {
	return [3]float64{float64(uint8(c >> 16)), float64(uint8(c >> 8)), float64(uint8(c))}
}

const (
	idleColor rgb = 0xf6f7f9
	// legendJobColor replaces the job's color in the legend entry of an activity.
	legendJobColor rgb = 0xa3adbb
	// excludedJobColor is the color of the jobs that do not match ChartOptions.Filter.
	excludedJobColor  rgb = 0xddd8cd
	interruptionColor rgb = 0xb3192b
	preemptionColor   rgb = 0x1f2937
	reservationColor  rgb = 0x3b4454
	windowColor       rgb = 0x14774a
	markerColor       rgb = 0xa86400
)

// jobColors are light enough for black labels. The number of colors is prime, so that jobs at a regular stride differ
// in color.
var jobColors = []rgb{
	0x7fb1e3, 0xf4b266, 0x86c98f, 0xee918d, 0xb7a0de, 0x6fcac6, 0xebd36b, 0xf0a6cb, 0xc4a68c, 0xb5cf6b, 0x9aa8e8,
}

// selectJobColor returns the color of the job or task at index.
func selectJobColor(index int) rgb { return jobColors[index%len(jobColors)] }

// An activityStyle is the appearance of a sim.Activity. Vector charts also vary the pattern or the opacity.
type activityStyle struct {
	// color is 0 if a span has the color of its job.
	color         rgb
	isTranslucent bool
	// patternID names an element of patternDefinitions, or is empty.
	patternID string
	// dashColor is the color of a dashed outline, or 0 for a solid white outline.
	dashColor rgb
	// legendLabel replaces the activity's name in the legend, if it is not empty.
	legendLabel string
	// zIndex orders overlapping spans: higher values are drawn later.
	zIndex int
	// densityColor is the color in a densityImage.
	densityColor rgb
}

var activityStyles = [sim.Window + 1]activityStyle{
	sim.Work:      {densityColor: 0x3d7fc1},
	sim.Backfill:  {patternID: "stripes", densityColor: 0xf2a541},
	sim.Stolen:    {patternID: "dots", densityColor: 0x2fa884},
	sim.Remote:    {patternID: "stripes", densityColor: 0xd9793a},
	sim.Copy:      {patternID: "mesh", densityColor: 0x9b7bd0},
	sim.Pause:     {isTranslucent: true, patternID: "bars", densityColor: 0xe38fc0},
	sim.Hold:      {isTranslucent: true, patternID: "mesh", densityColor: 0xe6d25c},
	sim.Spin:      {isTranslucent: true, densityColor: 0x8b919c},
	sim.Overhead:  {color: 0x6b7280, densityColor: 0x14161b},
	sim.Suspended: {color: 0xe5e9ef, patternID: "dots", densityColor: 0x7fc4d6},
	sim.Deciding:  {color: 0xb9cbe0, densityColor: 0x5b6f8a},
	sim.Conflict:  {color: 0xe58f8f, patternID: "stripes", densityColor: 0xd1404f},
	sim.Locked:    {color: 0xcfd4dc, patternID: "bars", zIndex: -2, densityColor: 0xc3c8d0},
	sim.Down:      {color: 0xe9b4b4, patternID: "mesh", zIndex: -1, densityColor: 0xb3192b},

	sim.Planned:  {isTranslucent: true, densityColor: 0xb1cce6},
	sim.Reserved: {isTranslucent: true, dashColor: reservationColor, zIndex: 1, densityColor: 0xc5b3e6},
	sim.Window: {
		color: 0xfbfffc, dashColor: windowColor, legendLabel: "backfill window", zIndex: 1, densityColor: 0xc4ebd3,
	},
}

const patternDefinitions = `<defs>
<pattern id="stripes" width="6" height="6" patternUnits="userSpaceOnUse" patternTransform="rotate(45)">
<path d="M1 0v6" stroke="#fff" stroke-opacity=".6" stroke-width="2"/></pattern>
<pattern id="dots" width="5" height="5" patternUnits="userSpaceOnUse">
<circle cx="2.5" cy="2.5" r=".9" fill-opacity=".35"/></pattern>
<pattern id="mesh" width="5" height="5" patternUnits="userSpaceOnUse" patternTransform="rotate(45)">
<path d="M1 0v5M0 1h5" stroke="#000" stroke-opacity=".25" stroke-width=".8"/></pattern>
<pattern id="bars" width="4" height="4" patternUnits="userSpaceOnUse">
<path d="M1 0v4" stroke="#000" stroke-opacity=".18"/></pattern>
</defs>`
