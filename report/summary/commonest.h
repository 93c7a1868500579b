#pragma once

#include "internal/report/commonest.h"
