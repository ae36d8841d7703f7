// Under --capture: records the whole of every argument, before and after the chosen launches.
#pragma once

void captures_attach(void);
