// Call sites in a Python script, for the calls that PyOpenCL makes on its behalf.
#pragma once

// Makes sites.h ask Python for the line of each call that comes from PyOpenCL.
void python_attach(void);
