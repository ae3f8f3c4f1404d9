from veche._native.core cimport matrix, veche_matrix
from veche._native.metric cimport MetricView, veche_metric, view_metric


cdef extern from "veche/distance.h" nogil:
    ctypedef enum veche_object_form:
        VECHE_OBJECT_ROWS
        VECHE_OBJECT_CONDENSED

    ctypedef struct veche_objects:
        veche_matrix values
        veche_object_form form
        const veche_metric *metric


cdef inline veche_objects view_objects(objects, MetricView *view) except *:
    cdef veche_objects result
    result.values = matrix(objects.values)
    result.form = <veche_object_form><int>objects.form
    result.metric = NULL
    if objects.metric is not None:
        result.metric = view_metric(objects.metric, result.values.cols, view)
    return result
