package refusal

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Where built-in kinds have quantities: as the values of these maps, and in these fields.
var (
	quantityMaps   = []string{"limits", "requests", "overhead", "hard"}
	quantityFields = []string{"sizeLimit", "divisor", "averageValue"}
)

// locateQuantities names the fields of a refused quantity, such as 1GB. The server
// fails while it decodes the object, and names neither field nor value.
func locateQuantities(object *unstructured.Unstructured, d diagnosis) diagnosis {
	isParseError := func(err error) bool { return strings.HasPrefix(d.detail, err.Error()) }
	if object == nil || d.lead != "" || !slices.ContainsFunc([]error{resource.ErrFormatWrong, resource.ErrNumeric, resource.ErrSuffix}, isParseError) {
		return d
	}
	if faults := badQuantities(object.Object["spec"], "spec", "", "spec"); len(faults) > 0 {
		d.faults, d.detail = faults, ""
	}
	return d
}

// badQuantities searches a JSON value, which is at path, under the keys parent and key.
func badQuantities(value any, path, parent, key string) (faults []fault) {
	switch typed := value.(type) {
	case map[string]any:
		for name, element := range typed {
			faults = append(faults, badQuantities(element, path+"."+name, key, name)...)
		}
	case []any:
		for i, element := range typed {
			faults = append(faults, badQuantities(element, fmt.Sprintf("%s[%d]", path, i), "", "")...)
		}
	case string:
		if !slices.Contains(quantityMaps, parent) && !slices.Contains(quantityFields, key) {
			break
		}
		if _, err := resource.ParseQuantity(strings.TrimSpace(typed)); err != nil {
			faults = append(faults, fault{
				field: path, kind: metav1.CauseTypeFieldValueInvalid,
				label: "Invalid value", value: strconv.Quote(typed), detail: "must be a quantity, such as 500m, 1G or 1Gi",
			})
		}
	}
	return faults
}
