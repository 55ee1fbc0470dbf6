package dialog

import (
	"slices"
	"strings"

	"schedlab/scenarios/analysis/condition"
	"schedlab/sim/view"
	"schedlab/ui/tui/frame"
	"schedlab/ui/tui/widget"
)

// NewPolicyPicker lists the policies of the machine in currentFrame as arguments of commandName, with the cursor on the
// current policy.
func NewPolicyPicker(host Host, currentFrame *frame.Frame, title, commandName string) *Picker {
	registry := currentFrame.Scenario.Registry.FilterByModel(currentFrame.Scenario.Model.Name)
	var pickerItems []pickerItem
	for _, spec := range registry {
		policyItem := pickerItem{name: spec.Name, summary: spec.Summary, argument: spec.Name}
		description := widget.Capitalize(spec.Summary) + "."
		if spec.Source != "" {
			description += " (" + spec.Source + ")"
		}
		parameters := view.Table{Header: []string{"", ""}}
		for _, parameter := range spec.Params {
			row := []string{parameter.Name + "=" + parameter.Default, parameter.Help}
			parameters.Rows = append(parameters.Rows, row)
		}
		policyItem.drawDetails = func(layout *widget.FlowLayout) {
			layout.AddText(description, layout.Theme.Accent)
			layout.AddTable(parameters)
		}
		if len(spec.Params) > 0 {
			policyItem.editableArgument = spec.Name + ":"
		}
		pickerItems = append(pickerItems, policyItem)
	}
	picker := newPicker(host, title, commandName, pickerItems)
	currentName, _, _ := strings.Cut(currentFrame.MainRun().Policy, ":")
	picker.cursorIndex = max(slices.Index(registry.Names(), currentName), 0)
	return picker
}

// NewBreakpointPicker lists the preset conditions as arguments of the break command.
func NewBreakpointPicker(host Host, currentFrame *frame.Frame) *Picker {
	var pickerItems []pickerItem
	for _, preset := range condition.Presets {
		pickerItems = append(pickerItems, pickerItem{name: preset.Text, summary: preset.Summary, argument: preset.Text})
	}
	const customSummary = `a custom condition, like queued > 10 or wait("C") > 60`
	pickerItems = append(pickerItems, pickerItem{name: "…", summary: customSummary, isIncomplete: true})
	if breakpointText := currentFrame.Status.Breakpoint; breakpointText != "" {
		pickerItems = append(pickerItems,
			pickerItem{name: "off", summary: "clear the breakpoint: " + breakpointText, argument: "off"})
	}
	return newPicker(host, "Stop when", "break", pickerItems)
}
