package tasks_test

import (
	"reflect"
	"testing"

	"schedlab/sim"
	"schedlab/sim/tasks"
)

// The test iterates over the fields, so it also fails if the comparison omits a field that is added later.
func TestDetailCacheDistinguishesEveryField(t *testing.T) {
	baseDetail := tasks.Detail{TaskCount: 1, Distribution: sim.Distribution{Kind: sim.Cycle}}
	var detail tasks.Detail
	var checkField func(fieldName string, field reflect.Value)
	checkField = func(fieldName string, field reflect.Value) {
		detail = baseDetail
		switch field.Kind() {
		case reflect.Struct:
			for fieldType, nestedField := range field.Fields() {
				checkField(fieldType.Name, nestedField)
			}
			return
		case reflect.Slice:
			field.Set(reflect.MakeSlice(field.Type(), 1, 1))
		case reflect.Pointer:
			field.Set(reflect.New(field.Type().Elem()))
		case reflect.Bool:
			field.SetBool(true)
		case reflect.String:
			field.SetString("other")
		case reflect.Uint8:
			field.SetUint(1)
		default:
			field.SetInt(field.Int() + 1024)
		}
		var cache tasks.DetailCache
		cache.InternDetail(&baseDetail)
		if cache.InternDetail(new(baseDetail)) != &baseDetail {
			t.Fatal("an equal Detail was not deduplicated")
		}
		if cache.InternDetail(&detail) != &detail {
			t.Errorf("a Detail with a different %s was deduplicated", fieldName)
		}
	}
	checkField("Detail", reflect.ValueOf(&detail).Elem())
}
