package dialog

import (
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"schedlab/scenarios/command"
	"schedlab/scenarios/config"
	"schedlab/ui/tui/canvas"
	"schedlab/ui/tui/frame"
	"schedlab/ui/tui/widget"
)

// A Form builds one command from the fields of its spec, and shows a preview of its effect after each edit.
type Form struct {
	host         Host
	spec         *command.Spec
	fields       []formField
	focusedIndex int
	// isEdited is false from a change of focus until the next edit. Typing then replaces the field's text.
	isEdited bool
	preview  frame.Message
}

type formField struct {
	name, help string
	input      textInput
	// isPositional omits "name=" from the command.
	isPositional bool
}

func newKeyField(name, help, fieldText string) formField {
	return formField{name: name, help: help, input: newTextInput(fieldText)}
}

func newPositionalField(name, help string) formField {
	return formField{name: name, help: help, input: newTextInput(""), isPositional: true}
}

// placeholderHelp describes the placeholders in Spec.Usage. The field of any other placeholder has no help.
var placeholderHelp = map[string]string{
	"JOB": "the job id", "N": "the new size", "NODES": "like 0-3,8",
	"MODE": "optional",
}

// NewForm returns a form for spec with default values from currentFrame, and requests its first preview.
func NewForm(host Host, currentFrame *frame.Frame, spec *command.Spec) *Form {
	form := &Form{host: host, spec: spec}
	switch {
	case spec.Has(command.SubmitsJob):
		form.fields = listJobFields(spec.Fields, currentFrame.Scenario.FindUnusedJobID())
	case spec.Fields != nil:
		for _, keyInfo := range spec.Fields {
			form.fields = append(form.fields, newKeyField(keyInfo.Name, keyInfo.Help, keyInfo.FormDefault))
		}
	default:
		for placeholder := range strings.FieldsSeq(spec.Usage) {
			placeholder = strings.Trim(placeholder, "[]")
			field := newPositionalField(strings.ToLower(placeholder), placeholderHelp[placeholder])
			form.fields = append(form.fields, field)
		}
		if spec.Operand == command.OperandJob {
			form.fields[0].input.setText(config.NewString(currentFrame.Selection.JobID).FormatInline())
			form.focusedIndex = min(1, len(form.fields)-1)
		}
	}
	host.PreviewCommand(form.buildCommand())
	return form
}

// listJobFields returns the job keys that have a form default, then priority, id, and one field for all other keys.
func listJobFields(jobKeys config.KeyInfos, jobID string) []formField {
	var fields []formField
	for _, keyInfo := range jobKeys {
		if keyInfo.FormDefault != "" {
			fields = append(fields, newKeyField(keyInfo.Name, keyInfo.Help, strings.TrimSpace(keyInfo.FormDefault)))
		}
	}
	if keyIndex := slices.Index(jobKeys.ListNames(), "priority"); keyIndex >= 0 {
		fields = append(fields, newKeyField(jobKeys[keyIndex].Name, jobKeys[keyIndex].Help, ""))
	}
	fields = append(fields, newKeyField("id", "the job id", jobID))
	return append(fields, newPositionalField("more", "other keys, as key=value"))
}

// buildCommand omits empty fields, and quotes values unless they are lists, tables or already quoted.
func (f *Form) buildCommand() string {
	tokens := []string{f.spec.Name}
	for _, field := range f.fields {
		switch fieldText := strings.TrimSpace(field.input.getText()); {
		case fieldText == "":
		case field.isPositional:
			tokens = append(tokens, fieldText)
		case strings.ContainsAny(fieldText[:1], `[{"`):
			tokens = append(tokens, field.name+"="+fieldText)
		default:
			tokens = append(tokens, field.name+"="+config.NewString(fieldText).FormatInline())
		}
	}
	return strings.Join(tokens, " ")
}

// SetPreview implements PreviewDialog.
func (f *Form) SetPreview(commandText string, preview frame.Message) {
	if commandText == f.buildCommand() {
		f.preview = preview
	}
}

func (f *Form) focusField(fieldIndex int) {
	f.focusedIndex = (fieldIndex + len(f.fields)) % len(f.fields)
	f.isEdited = false
}

// HandleKey implements Dialog.
func (f *Form) HandleKey(key tea.KeyPressMsg) {
	switch key.String() {
	case "esc":
		f.host.CloseDialog()
	case "enter":
		f.host.SubmitForm(f.buildCommand())
	case "tab", "down":
		f.focusField(f.focusedIndex + 1)
	case "shift+tab", "up":
		f.focusField(f.focusedIndex - 1)
	default:
		f.editField(key, key.Text != "")
	}
}

// HandlePaste implements TextDialog.
func (f *Form) HandlePaste(paste tea.PasteMsg) { f.editField(paste, true) }

// editField applies msg to the focused field. isInsertion is true if msg inserts text.
func (f *Form) editField(msg tea.Msg, isInsertion bool) {
	input := &f.fields[f.focusedIndex].input
	if !f.isEdited && isInsertion {
		input.setText("")
	}
	f.isEdited = true
	input.applyInput(msg)
	f.host.PreviewCommand(f.buildCommand())
}

// Draw implements Dialog. The form covers only the lower panes, so that the chart remains visible. If the fields do not
// fit in one column, the form uses several columns, and shows help only for the focused field.
func (f *Form) Draw(ctx *widget.Context, area canvas.Area) {
	const borderHeight, minPreviewHeight, minHeight, minColumnWidth = 2, 3, 6, 24
	height := max(ctx.LowerPaneHeight, minHeight)
	title, _, _ := strings.Cut(f.spec.Help, ";")
	box := area.Sub(0, area.H-1-height, area.W, height)
	interior := ctx.DrawDialogBox(box, widget.Capitalize(title), area.W, height)
	maxRowCount := max(height-borderHeight-minPreviewHeight, 1)
	columnCount := min((len(f.fields)+maxRowCount-1)/maxRowCount, max(interior.W/minColumnWidth, 1))
	rowCount, columnWidth := (len(f.fields)+columnCount-1)/columnCount, interior.W/columnCount
	for fieldIndex, field := range f.fields {
		fieldArea := interior.Sub(fieldIndex/rowCount*columnWidth, fieldIndex%rowCount, columnWidth-1, 1)
		if helpArea := f.drawField(ctx, fieldArea, fieldIndex); columnCount == 1 {
			helpArea.DrawText(0, 0, field.help, ctx.Theme.Faint)
		} else if fieldIndex == f.focusedIndex && field.help != "" {
			box.Sub(2, height-1, box.W-4, 1).DrawText(0, 0, " "+field.name+": "+field.help+" ", ctx.Theme.Faint)
		}
	}
	if f.preview.Text != "" {
		previewStyle := ctx.Theme.Success
		if f.preview.IsError {
			previewStyle = ctx.Theme.Warning
		}
		_, previewArea := interior.SplitTop(max(min(rowCount+1, interior.H-minPreviewHeight), rowCount))
		ctx.NewFlowLayout(previewArea, 0).AddText(widget.Capitalize(f.preview.Text)+".", previewStyle)
	}
	ctx.DrawKeyHints(area,
		widget.KeyHint{Key: "enter", Action: f.spec.Name}, widget.KeyHint{Key: "tab", Action: "next field"}, closeHint)
}

// drawField draws the name and the value of the field at fieldIndex in row, and returns the remainder of row.
func (f *Form) drawField(ctx *widget.Context, row canvas.Area, fieldIndex int) canvas.Area {
	const nameWidth, minValueWidth = 11, 16
	colorTheme, field := ctx.Theme, &f.fields[fieldIndex]
	valueWidth := max(minValueWidth, min(canvas.MeasureWidth(field.input.getText())+3, row.W/2))
	valueArea := row.Sub(nameWidth, 0, valueWidth, 1)
	ctx.Mouse.AddClickTarget(row, func() { f.focusField(fieldIndex) })
	if fieldIndex == f.focusedIndex {
		row.DrawTextRight(nameWidth-1, 0, "▸ "+field.name, colorTheme.Accent.WithBold())
		valueStyle := canvas.Style{Bg: colorTheme.Selected.Bg}
		valueArea.Fill(" ", valueStyle)
		field.input.drawText(valueArea, valueStyle)
	} else {
		row.DrawTextRight(nameWidth-1, 0, field.name, colorTheme.Faint)
		valueArea.DrawText(0, 0, field.input.getText(), colorTheme.Text)
	}
	return row.Sub(nameWidth+valueWidth+2, 0, row.W, 1)
}
