/* Veche: cluster analysis by committee. Include this header for the whole C API. */
#ifndef VECHE_H
#define VECHE_H

#include "veche/assignment.h"
#include "veche/blocks.h"
#include "veche/classical.h"
#include "veche/cluster.h"
#include "veche/cluster_distance.h"
#include "veche/committee.h"
#include "veche/core.h"
#include "veche/distance.h"
#include "veche/exact.h"
#include "veche/graph.h"
#include "veche/hierarchy.h"
#include "veche/identify.h"
#include "veche/kmedoids.h"
#include "veche/latent.h"
#include "veche/least_squares.h"
#include "veche/mixture_1d.h"
#include "veche/nearest.h"
#include "veche/recognize.h"
#include "veche/scaling.h"
#include "veche/soft.h"
#include "veche/validity.h"

#endif
