package widget

import (
	"slices"

	tea "charm.land/bubbletea/v2"

	"schedlab/ui/tui/canvas"
)

// A MouseHandler handles mouse input in one area. Positions are relative to that area. Any callback may be nil.
type MouseHandler struct {
	OnClick func(x, y int)
	// OnDrag follows OnClick while the button is held.
	OnDrag func(x, deltaX, deltaY int)
	// OnWheel receives the direction -1 (up) or 1 (down).
	OnWheel func(x, y, direction int, hasModifier bool)
}

type mouseTarget struct {
	area    canvas.Area
	handler MouseHandler
}

// A MouseRouter dispatches mouse input to the targets of the most recent drawing.
type MouseRouter struct {
	targets      []mouseTarget
	dragTarget   mouseTarget
	lastPosition tea.Mouse
}

// ClearTargets removes all targets. A drag in progress continues.
func (r *MouseRouter) ClearTargets() { r.targets = r.targets[:0] }

// AddTarget registers handler for area. It takes precedence over earlier targets.
func (r *MouseRouter) AddTarget(area canvas.Area, handler MouseHandler) {
	r.targets = append(r.targets, mouseTarget{area, handler})
}

// AddClickTarget registers onClick for area.
func (r *MouseRouter) AddClickTarget(area canvas.Area, onClick func()) {
	r.AddTarget(area, MouseHandler{OnClick: func(int, int) { onClick() }})
}

// AddWheelTarget registers onWheel for area. Its direction is -1 (up) or 1 (down).
func (r *MouseRouter) AddWheelTarget(area canvas.Area, onWheel func(direction int)) {
	r.AddTarget(area, MouseHandler{OnWheel: func(_, _, direction int, _ bool) { onWheel(direction) }})
}

// DispatchEvent calls the topmost handler that accepts msg.
func (r *MouseRouter) DispatchEvent(msg tea.MouseMsg) {
	position, previousPosition := msg.Mouse(), r.lastPosition
	r.lastPosition = position
	if _, isMotion := msg.(tea.MouseMotionMsg); isMotion && r.dragTarget.handler.OnDrag != nil {
		r.dragTarget.handler.OnDrag(position.X-r.dragTarget.area.X, position.X-previousPosition.X,
			position.Y-previousPosition.Y)
		return
	}
	r.dragTarget = mouseTarget{}
	_, isClick := msg.(tea.MouseClickMsg)
	direction := map[tea.MouseButton]int{tea.MouseWheelUp: -1, tea.MouseWheelDown: 1}[position.Button]
	for _, target := range slices.Backward(r.targets) {
		switch x, y := position.X-target.area.X, position.Y-target.area.Y; {
		case !target.area.Contains(position.X, position.Y):
		case direction != 0 && target.handler.OnWheel != nil:
			target.handler.OnWheel(x, y, direction, position.Mod != 0)
			return
		case isClick && position.Button == tea.MouseLeft && target.handler.OnClick != nil:
			r.dragTarget = target
			target.handler.OnClick(x, y)
			return
		}
	}
}
